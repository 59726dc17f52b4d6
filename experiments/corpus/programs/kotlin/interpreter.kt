// A small language with closures, lists and exceptions: a lexer, a Pratt parser, and a tree that evaluates itself.

enum class Kind { NUMBER, TEXT, WORD, SYMBOL, END }

data class Token(val kind: Kind, val text: String)

fun tokenise(source: String): List<Token> = buildList {
    var position = 0
    fun take(kind: Kind, belongs: (Char) -> Boolean) {
        val start: Int = position
        while (position < source.length && belongs(source[position])) position++
        add(Token(kind, source.substring(start, position)))
    }
    while (position < source.length) {
        val letter: Char = source[position]
        when {
            letter.isWhitespace() -> position++
            letter.isDigit() -> take(Kind.NUMBER, Char::isDigit)
            letter.isLetter() -> take(Kind.WORD, Char::isLetterOrDigit)
            letter in "<>=!" -> take(Kind.SYMBOL) { it in "<>=!" }
            letter == '\'' -> {
                position++
                take(Kind.TEXT) { it != '\'' }
                position++
            }
            else -> add(Token(Kind.SYMBOL, source[position++].toString()))
        }
    }
    add(Token(Kind.END, ""))
}

/** What the language's own `throw` and its failed operations raise. */
class Thrown(val value: Any?) : Exception()

class Returned(val value: Any?) : Throwable()

class Frame(size: Int, val outer: Frame?) {
    val slots: Array<Any?> = arrayOfNulls(size)
}

fun interface Callable {
    fun call(arguments: List<Any?>): Any?
}

inline fun <reified T> Any?.demand(what: String): T = if (this is T) this else throw Thrown("not $what")

interface Node {
    fun evaluate(frame: Frame): Any?
}

interface Place : Node {
    fun assign(frame: Frame, value: Any?)
}

class Literal(private val value: Any?) : Node {
    override fun evaluate(frame: Frame): Any? = value
}

class Variable(private val depth: Int, private val slot: Int) : Place {
    private tailrec fun owner(frame: Frame, steps: Int): Frame = if (steps == 0) frame else owner(frame.outer!!, steps - 1)

    override fun evaluate(frame: Frame): Any? = owner(frame, depth).slots[slot]

    override fun assign(frame: Frame, value: Any?) {
        owner(frame, depth).slots[slot] = value
    }
}

class Element(private val list: Node, private val index: Node) : Place {
    private inline fun <T> visit(frame: Frame, action: (MutableList<Any?>, Int) -> T): T {
        val items: MutableList<Any?> = list.evaluate(frame).demand("a list")
        val position: Int = index.evaluate(frame).demand("a number")
        return if (position in items.indices) action(items, position) else throw Thrown("out of range")
    }

    override fun evaluate(frame: Frame): Any? = visit(frame) { items, position -> items[position] }

    override fun assign(frame: Frame, value: Any?) {
        visit(frame) { items, position -> items.set(position, value) }
    }
}

class Assignment(private val place: Place, private val value: Node) : Node {
    override fun evaluate(frame: Frame): Any? = value.evaluate(frame).also { place.assign(frame, it) }
}

enum class Operator(val symbol: String, val precedence: Int, val apply: (Any?, Any?) -> Any?) {
    EQUAL("==", 1, { a, b -> a == b }),
    UNEQUAL("!=", 1, { a, b -> a != b }),
    LESS("<", 2, onNumbers { a, b -> a < b }),
    PLUS("+", 3, { a, b -> if (a is Int && b is Int) a + b else "$a$b" }),
    MINUS("-", 3, onNumbers { a, b -> a - b }),
    TIMES("*", 4, onNumbers { a, b -> a * b }),
    OVER("/", 4, onNumbers { a, b -> if (b == 0) throw Thrown("division by zero") else a / b }),
    MODULO("%", 4, onNumbers { a, b -> a.mod(b) }),
}

inline fun onNumbers(crossinline operation: (Int, Int) -> Any): (Any?, Any?) -> Any? =
    { a, b -> operation(a.demand("a number"), b.demand("a number")) }

class Binary(private val operator: Operator, private val left: Node, private val right: Node) : Node {
    override fun evaluate(frame: Frame): Any? = operator.apply(left.evaluate(frame), right.evaluate(frame))
}

class Block(private val steps: List<Node>) : Node {
    override fun evaluate(frame: Frame): Any? {
        var last: Any? = null
        for (step in steps) last = step.evaluate(frame)
        return last
    }
}

class Choice(private val condition: Node, private val yes: Node, private val no: Node?) : Node {
    override fun evaluate(frame: Frame): Any? = (if (condition.evaluate(frame) == true) yes else no)?.evaluate(frame)
}

class Loop(private val condition: Node, private val body: Node) : Node {
    override fun evaluate(frame: Frame): Any? {
        while (condition.evaluate(frame) == true) body.evaluate(frame)
        return null
    }
}

class Lambda(private val slots: Int, private val body: Node) : Node {
    override fun evaluate(frame: Frame): Callable = Callable { arguments ->
        val inner = Frame(slots, frame)
        arguments.forEachIndexed { slot, argument -> inner.slots[slot] = argument }
        try {
            body.evaluate(inner)
        } catch (returned: Returned) {
            returned.value
        }
    }
}

class Call(private val callee: Node, private val arguments: List<Node>) : Node {
    override fun evaluate(frame: Frame): Any? =
        callee.evaluate(frame).demand<Callable>("a function").call(arguments.map { it.evaluate(frame) })
}

class Leave(private val value: Node, private val signal: (Any?) -> Throwable) : Node {
    override fun evaluate(frame: Frame): Nothing = throw signal(value.evaluate(frame))
}

class Attempt(private val body: Node, private val caught: Place, private val handler: Node, private val last: Node?) : Node {
    override fun evaluate(frame: Frame): Any? = try {
        body.evaluate(frame)
    } catch (thrown: Thrown) {
        caught.assign(frame, thrown.value)
        handler.evaluate(frame)
    } finally {
        last?.evaluate(frame)
    }
}

val LIBRARY: Map<String, Callable> = mapOf(
    "list" to Callable { it.toMutableList() },
    "size" to Callable { (list) -> list.demand<List<*>>("a list").size },
    "push" to Callable { (list, item) -> list.demand<MutableList<Any?>>("a list").add(item) },
)

class Parser(private val tokens: List<Token>) {
    private var position: Int = 0
    private val scopes: ArrayDeque<MutableList<String>> = ArrayDeque()

    fun program(): Lambda = function(emptyList())

    private fun accept(text: String): Boolean =
        tokens[position].let { it.kind != Kind.TEXT && it.text == text }.also { if (it) position++ }

    private fun expect(text: String): Unit = require(accept(text)) { "expected $text before ${tokens[position]}" }

    private fun word(): String = tokens[position++].text

    private fun <T> until(close: String, separator: String, item: () -> T): List<T> = buildList {
        while (!accept(close)) {
            add(item())
            accept(separator)
        }
    }

    private fun declare(name: String): Place = scopes.first().let { names -> Variable(0, names.size).also { names += name } }

    private fun find(name: String): Node {
        val depth: Int = scopes.indexOfFirst { name in it }
        return if (depth < 0) Literal(LIBRARY.getValue(name)) else Variable(depth, scopes[depth].lastIndexOf(name))
    }

    private fun block(): Node = expect("{").let { Block(until("}", ";") { expression() }) }

    private fun function(parameters: List<String>): Lambda {
        scopes.addFirst(parameters.toMutableList())
        val body: Node = block()
        return Lambda(scopes.removeFirst().size, body)
    }

    private fun expression(weakest: Int = 0): Node {
        var left: Node = primary()
        while (true) {
            left = when {
                accept("(") -> Call(left, until(")", ",") { expression() })
                accept("[") -> Element(left, expression().also { expect("]") })
                accept("=") -> Assignment(left as Place, expression())
                else -> {
                    val operator: Operator = Operator.entries.find { it.precedence > weakest && accept(it.symbol) } ?: return left
                    Binary(operator, left, expression(operator.precedence))
                }
            }
        }
    }

    private fun primary(): Node {
        val (kind, text) = tokens[position++]
        if (kind == Kind.NUMBER) return Literal(text.toInt())
        if (kind == Kind.TEXT) return Literal(text)
        return when (text) {
            "(" -> expression().also { expect(")") }
            "let" -> Assignment(declare(word()).also { expect("=") }, expression())
            "if" -> Choice(expression(), block(), if (accept("else")) block() else null)
            "while" -> Loop(expression(), block())
            "fn" -> expect("(").let { function(until(")", ",", ::word)) }
            "return" -> Leave(expression(), ::Returned)
            "throw" -> Leave(expression(), ::Thrown)
            "try" -> Attempt(block().also { expect("catch") }, declare(word()), block(), if (accept("finally")) block() else null)
            else -> find(text)
        }
    }
}

val SCRIPTS: List<Pair<String, Any>> = listOf(
    "let fib = fn(n) { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }; fib(22)" to 17711,
    """
    let marks = list(); let found = 0; let n = 2;
    while size(marks) < 10000 { push(marks, 0) };
    while n < 10000 {
        if marks[n] == 0 { found = found + 1; let m = n * n; while m < 10000 { marks[m] = 1; m = m + n } };
        n = n + 1
    };
    found
    """ to 1229,
    """
    let each = fn(count, action) { let i = 0; while i < count { action(i); i = i + 1 } };
    let rows = list(0, 0, 0, 0, 0, 0, 0); let solutions = 0;
    let isSafe = fn(column, row) {
        let c = 0;
        while c < column {
            let gap = rows[c] - row;
            if gap * (gap * gap - (column - c) * (column - c)) == 0 { return 0 };
            c = c + 1
        };
        1
    };
    let place = fn(column) {
        if column == 7 { solutions = solutions + 1 } else {
            each(7, fn(row) { if isSafe(column, row) == 1 { rows[column] = row; place(column + 1) } })
        }
    };
    place(0); solutions
    """ to 40,
    """
    let caught = 0; let closed = 0; let last = ''; let i = 0;
    let dive = fn(depth, n) {
        if depth == 0 { list(1, 2, 3)[n % 4] / (n % 5) } else {
            try { dive(depth - 1, n) } catch e { throw e + '!' } finally { closed = closed + 1 }
        }
    };
    while i < 1000 { try { dive(3, i) } catch e { caught = caught + 1; last = e }; i = i + 1 };
    last + ' ' + caught + ' ' + closed
    """ to "out of range!!! 400 3000",
)

fun main(): Unit = measured {
    for ((source, expected) in SCRIPTS) {
        val tokens: List<Token> = tokenise("{$source}")
        val result: Any? = Parser(tokens).program().evaluate(Frame(0, null)).call(emptyList())
        check(result == expected) { "got $result, not $expected" }
        add("${tokens.size} tokens give $result")
    }
}
