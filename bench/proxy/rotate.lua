-- For wrk: posts the lines of standard input in turn, and prints the totals as JSON.
-- Twelve number signs in a body are replaced by a number that no earlier request had, counting up from the argument.
local MARK = "############"
local heads, tails, turn, serial = {}, {}, 0, 0

function init(args)
  serial = tonumber(args[1])
  for body in io.lines() do
    local whole = wrk.format("POST", nil, nil, body)
    local head, tail = whole:match("^(.*)" .. MARK .. "(.*)$")
    heads[#heads + 1] = head or whole
    tails[#heads] = tail
  end
end

function request()
  turn = turn % #heads + 1
  if not tails[turn] then return heads[turn] end
  serial = serial + 1
  return heads[turn] .. string.format("%012d", serial) .. tails[turn]
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format(
    '{"count":%d,"perSecond":%f,"p50Ms":%f,"p99Ms":%f,"failures":%d}\n',
    summary.requests,
    summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1000,
    latency:percentile(99) / 1000,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout
  ))
end
