-- What Lua 5.1, 5.4 and LuaJIT have in common, made into the operations of an expression.

local huge = math.huge

local abs = math.abs

local sqrt = math.sqrt

local sin = math.sin

local cos = math.cos

local tan = math.tan

local asin = math.asin

local acos = math.acos

local atan = math.atan

local exp = math.exp

local log = math.log

local floor_of = math.floor

local ceil_of = math.ceil

-- Lua 5.4 rounds to an integer, which would wrap and has no -0.
local function floor(a)
  local whole = floor_of(a)
  return whole == 0 and a * 0.0 or whole + 0.0
end

local function ceil(a)
  local whole = ceil_of(a)
  return whole == 0 and a * 0.0 or whole + 0.0
end

local function trunc(a)
  return a < 0.0 and ceil(a) or floor(a)
end

local angle_of = math.atan2 or math.atan

-- The sign of a zero is dropped, as on every back end.
local function atan2(y, x)
  return angle_of(y == 0.0 and 0.0 or y, x == 0.0 and 0.0 or x)
end

-- Lua 5.4 has no hyperbolic functions. Taking the exponential in halves keeps it from overflowing early.
local function cosh(a)
  local half = exp(abs(a) * 0.5)
  return half * 0.5 * half + 0.5 / half / half
end

local function sinh(a)
  -- Near 0 the exponentials cancel, and the series does not.
  if abs(a) < 0.1 then
    local square = a * a
    return a * (1.0 + square / 6.0 * (1.0 + square / 20.0 * (1.0 + square / 42.0 * (1.0 + square / 72.0))))
  end
  local half = exp(abs(a) * 0.5)
  local size = half * 0.5 * half - 0.5 / half / half
  return a < 0.0 and -size or size
end

local function tanh(a)
  if abs(a) > 19.0 then
    return a < 0.0 and -1.0 or 1.0
  end
  return sinh(a) / cosh(a)
end

-- Lua 5.1 takes no base, and a quotient of logarithms can fall just short of a whole power.
local function logarithm(a, base)
  local power = log(a) / log(base)
  local whole = floor(power + 0.5)
  return base ^ whole == a and whole or power
end

-- A whole number as the bits of an i32, saturated.
local function cell(a)
  if a ~= a then
    return 0.0
  end
  return (a < -2^31 and -2^31 or a > 2147483520.0 and 2147483520.0 or a) % 2^32
end

-- The whole product would have more bits than a float holds, so it is made in halves.
local function multiply(a, b)
  local low = a % 2^16
  return ((a - low) / 2^16 * b % 2^16 * 2^16 + low * b) % 2^32
end

local function shift(a, bits)
  return floor_of(a / 2^bits) + 0.0
end

-- Lua 5.1 has no operators on bits. Entry 16 * a + b is the exclusive or of two hexadecimal digits.
local xor_of_digits = {[0] = 0.0}
for pair = 1, 255 do
  local a, b = floor_of(pair / 16), pair % 16
  xor_of_digits[pair] = xor_of_digits[16 * floor_of(a / 2) + floor_of(b / 2)] * 2.0 + (a + b) % 2
end

-- The exclusive or of a word with itself shifted right, which has at most five digits.
local function xor_shift(a, bits)
  local b = shift(a, bits)
  local low, place = 0.0, 1.0
  for _ = 1, 5 do
    local digit_a, digit_b = a % 16.0, b % 16.0
    low = low + xor_of_digits[16.0 * digit_a + digit_b] * place
    a, b, place = (a - digit_a) / 16.0, (b - digit_b) / 16.0, place * 16.0
  end
  return a * place + low
end

-- The hash of texgraph-maths.
local function hash(word)
  local a = multiply(xor_shift(word, 16.0), 0x7feb352d)
  local b = multiply(xor_shift(a, 15.0), 0x846ca68b)
  return xor_shift(b, 16.0)
end
