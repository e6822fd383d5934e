FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
RUN npm run build \
  && test -f build/Release/vetocache.node \
  && npm prune --omit=dev --omit=peer --ignore-scripts

FROM node:22-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/build/Release/vetocache.node build/Release/
COPY --from=build /app/dashboard dashboard
COPY --from=build /app/data data
COPY --from=build /app/dist dist

# The default SQLite file and the downloaded models go here.
RUN install -d -o node -g node /data
VOLUME /data
WORKDIR /data
USER node
ENV NODE_ENV=production VETOCACHE_HOST=0.0.0.0 VETOCACHE_MODEL_DIRECTORY=/data/models
EXPOSE 8080
HEALTHCHECK --start-period=2m CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.VETOCACHE_PORT || 8080}/health`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
CMD ["serve"]
