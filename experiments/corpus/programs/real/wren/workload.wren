// Classes, fibers, closures, maps and strings: a Huffman code for a text that a fiber makes up.
class Leaf {
  construct new(word, weight) {
    _word = word
    _weight = weight
  }
  weight { _weight }
  word { _word }
  assign(codes, prefix) { codes[_word] = prefix }
}

class Fork {
  construct new(left, right) {
    _left = left
    _right = right
    _weight = left.weight + right.weight
  }
  weight { _weight }
  [bit] { bit == "0" ? _left : _right }
  assign(codes, prefix) {
    _left.assign(codes, prefix + "0")
    _right.assign(codes, prefix + "1")
  }
}

var state = 1
var below = Fn.new {|bound|
  state = state * 16807 % 2147483647
  return state % bound
}
var speaker = Fiber.new {
  while (true) Fiber.yield("w%(below.call(1 + below.call(1 + below.call(900))))")
}
var text = (1..30000).map {|each| speaker.call() }.toList

var counts = {}
for (word in text) counts[word] = (counts[word] || 0) + 1
var leaves = counts.map {|entry| Leaf.new(entry.key, entry.value) }.toList
leaves.sort {|a, b| a.weight < b.weight }
var forks = []
var lightest = Fn.new {
  var isFork = leaves.isEmpty || (!forks.isEmpty && forks[0].weight < leaves[0].weight)
  return (isFork ? forks : leaves).removeAt(0)
}
while (leaves.count + forks.count > 1) forks.add(Fork.new(lightest.call(), lightest.call()))

var codes = {}
forks[0].assign(codes, "")
var decoded = []
var node = forks[0]
for (word in text) {
  for (bit in codes[word]) node = node[bit]
  if (!(node is Leaf)) Fiber.abort("a code ends inside the tree")
  decoded.add(node.word)
  node = forks[0]
}
if ((0...text.count).any {|i| decoded[i] != text[i] }) Fiber.abort("the text is not restored")
System.print("%(counts.count) words, %(text.reduce(0) {|bits, word| bits + codes[word].count }) bits")
System.print(Fiber.new { forks[0].word }.try())
