-- A script for wrk: sends the bodies of a file in turn, and keeps a sample of the answers.
-- Arguments: the file of bodies, a line each; the token; the requests a second that each
-- thread is to offer, or 0 for as many as are answered.

local ffi = require("ffi")
ffi.cdef [[
  struct timespec { long seconds, nanoseconds; };
  int clock_gettime(int clock, struct timespec *time);
]]
local MONOTONIC, time = 1, ffi.new("struct timespec")

local CONNECTING_SECONDS = 0.2  -- before the first request, so that none waits to be accepted

local function now()
  ffi.C.clock_gettime(MONOTONIC, time)
  return tonumber(time.seconds) + tonumber(time.nanoseconds) / 1e9
end

local threads = {}
function setup(thread)
  table.insert(threads, thread)
  thread:set("seed", #threads)
end

local requests, at = {}, 0
kept, answers, refused, invalid = {}, 0, 0, 0
first, last = 0, 0  -- the times of the latest request before any answer, and of the latest answer

function init(arguments)
  for body in io.lines(arguments[1]) do
    local headers = { ["X-Vault-Token"] = arguments[2], ["Content-Type"] = "application/json" }
    table.insert(requests, wrk.format("POST", nil, headers, body))
  end
  local rate, due = tonumber(arguments[3]), nil
  math.randomseed(seed)
  if rate > 0 then
    -- A free connection takes the next moment of a Poisson process, however long its answer took.
    delay = function()
      due = (due or now() + CONNECTING_SECONDS) - math.log(1 - math.random()) / rate
      return math.max(0, math.floor(1000 * (due - now()) + 0.5))
    end
  end
end

function request()
  if answers == 0 then first = now() end
  at = at % #requests + 1
  return requests[at]
end

function response(status, headers, body)
  answers, last = answers + 1, now()
  if status ~= 200 then refused = refused + 1 end
  if body:find('"valid":false', 1, true) or body:find('"result":false', 1, true) then
    invalid = invalid + 1
  end
  if answers % 1009 == 1 and #kept < 64 then table.insert(kept, (body:gsub("\n", ""))) end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
  local rate, invalid, kept = 0, 0, {}
  for _, thread in ipairs(threads) do
    -- wrk's own duration includes the time of connecting.
    rate = rate + thread:get("answers") / (thread:get("last") - thread:get("first"))
    failed, invalid = failed + thread:get("refused"), invalid + thread:get("invalid")
    for _, body in ipairs(thread:get("kept")) do table.insert(kept, body) end
  end
  io.write(string.format(
    '\n{"answers":%d,"rate":%f,"failed":%d,"invalid":%d,"p50":%f,"p99":%f,"kept":[%s]}\n',
    summary.requests, rate, failed, invalid,
    latency:percentile(50) / 1e6, latency:percentile(99) / 1e6, table.concat(kept, ",")))
end
