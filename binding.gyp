{
  "targets": [
    {
      "target_name": "vetocache",
      "sources": [
        "native/arguments.c",
        "native/arrange.c",
        "native/background.c",
        "native/basis.c",
        "native/binding.c",
        "native/cores.c",
        "native/dispatch.c",
        "native/grouping.c",
        "native/pages.c",
        "native/quantise.c",
        "native/scan.c",
        "native/scan_blocks.c",
        "native/scan_rows.c",
        "native/scout.c",
        "native/top_k.c",
        "native/kernels/avx2.c",
        "native/kernels/avx512.c",
        "native/kernels/neon.c",
        "native/kernels/neon_dotprod.c",
        "native/kernels/portable.c",
        "native/kernels/scalar.c"
      ],
      "defines": ["NAPI_VERSION=8"],
      "cflags": ["-std=c11", "-O3", "-fno-math-errno", "-ffp-contract=fast", "-fvisibility=hidden"],
      "xcode_settings": {
        "OTHER_CFLAGS": ["-std=c11", "-O3", "-fno-math-errno", "-ffp-contract=fast", "-fvisibility=hidden"]
      }
    }
  ]
}
