-- Calls, tables, floating point, strings and garbage, in about equal parts.

local seed = 1
local function below(bound)
  seed = (seed * 1103515245 + 12345) % 2147483648
  return seed // 65536 % bound
end

local function partitions(n, largest)
  if n == 0 then return 1 end
  local count = 0
  for part = 1, math.min(n, largest) do count = count + partitions(n - part, part) end
  return count
end
assert(partitions(40, 40) == 37338)

local composite, primes = {}, 0
for i = 2, 200000 do
  if not composite[i] then
    primes = primes + 1
    for multiple = i * i, 200000, i do composite[multiple] = true end
  end
end
assert(primes == 17984)

local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector:scaled(k) return vector(self.x * k, self.y * k) end
function Vector:length() return math.sqrt(self.x * self.x + self.y * self.y) end

local position, velocity = vector(1, 0), vector(0, 1)
for _ = 1, 25000 do
  local distance = position:length()
  velocity = velocity + position:scaled(-0.001 / (distance * distance * distance))
  position = position + velocity:scaled(0.001)
end
print(string.format("orbit %.6f %.6f", position.x, position.y))

local words = {}
for i = 1, 20000 do words[i] = string.char(97 + below(26), 97 + below(26)) .. below(10) end
local text, counts, distinct = table.concat(words, " "), {}, {}
for word in text:gmatch("%w+") do
  if not counts[word] then distinct[#distinct + 1] = word end
  counts[word] = (counts[word] or 0) + 1
end
table.sort(distinct, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
print(#distinct, distinct[1], counts[distinct[1]], select(2, text:gsub("[aeiou](%a)%d", "%1")))

local total = 0
for i = 1, 1500 do total = total + load(("local a = ... return a * %d + #'%s'"):format(i, words[i]))(2) end
print(total)
