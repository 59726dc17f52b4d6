// JSON: documents are written, parsed back, queried, checked against a schema, and damaged to exercise the errors.
import kotlin.random.Random

sealed interface Json {
    data object Null : Json
    data class Truth(val value: Boolean) : Json
    data class Whole(val value: Long) : Json
    data class Real(val value: Double) : Json
    data class Text(val value: String) : Json
    data class Items(val items: List<Json>) : Json
    data class Record(val fields: Map<String, Json>) : Json
}

class SyntaxException(problem: String, val position: Int) : Exception(problem)

class Parser(private val text: String) {
    private var position: Int = 0

    fun document(): Json = value().also { if (peek() != null) fail("text after the document") }

    private fun fail(problem: String): Nothing = throw SyntaxException(problem, position)

    private fun peek(): Char? {
        while (position < text.length && text[position] in " \t\r\n") position++
        return text.getOrNull(position)
    }

    private fun accept(wanted: Char): Boolean = (peek() == wanted).also { if (it) position++ }

    private fun expect(wanted: Char) {
        if (!accept(wanted)) fail("expected $wanted")
    }

    private inline fun separated(close: Char, item: () -> Unit) {
        position++
        if (accept(close)) return
        do item() while (accept(','))
        expect(close)
    }

    private fun value(): Json = when (peek() ?: fail("the text ends early")) {
        '{' -> Json.Record(buildMap { separated('}') { put(string().also { expect(':') }, value()) } })
        '[' -> Json.Items(buildList { separated(']') { add(value()) } })
        '"' -> Json.Text(string())
        't' -> keyword("true", Json.Truth(true))
        'f' -> keyword("false", Json.Truth(false))
        'n' -> keyword("null", Json.Null)
        '-', in '0'..'9' -> number()
        else -> fail("expected a value")
    }

    private fun keyword(word: String, meaning: Json): Json {
        if (!text.startsWith(word, position)) fail("unknown word")
        position += word.length
        return meaning
    }

    private fun number(): Json {
        val start: Int = position
        while (position < text.length && (text[position].isDigit() || text[position] in "+-.eE")) position++
        val digits: String = text.substring(start, position)
        return try {
            if (digits.any { it in ".eE" }) Json.Real(digits.toDouble()) else Json.Whole(digits.toLong())
        } catch (_: NumberFormatException) {
            fail("malformed number")
        }
    }

    private fun next(): Char = text.getOrNull(position++) ?: fail("the text ends early")

    private fun string(): String = buildString {
        expect('"')
        while (true) {
            when (val letter = next()) {
                '"' -> break
                '\\' -> append(escape())
                '\n' -> fail("line break in a string")
                else -> append(letter)
            }
        }
    }

    private fun escape(): Char = when (val letter = next()) {
        'n' -> '\n'
        't' -> '\t'
        '"', '\\', '/' -> letter
        'u' -> (1..4).fold(0) { code, _ -> code * 16 + (next().digitToIntOrNull(16) ?: fail("malformed escape")) }.toChar()
        else -> fail("malformed escape")
    }
}

open class Writer {
    protected val output: StringBuilder = StringBuilder()

    protected open fun breakLine(depth: Int) {}

    fun text(json: Json): String {
        write(json, 0)
        return output.toString()
    }

    private fun write(json: Json, depth: Int) {
        when (json) {
            Json.Null -> output.append("null")
            is Json.Truth -> output.append(json.value)
            is Json.Whole -> output.append(json.value)
            is Json.Real -> output.append(json.value)
            is Json.Text -> quote(json.value)
            is Json.Items -> bracket("[]", json.items, depth) { write(it, depth + 1) }
            is Json.Record -> bracket("{}", json.fields.entries, depth) { (name, value) ->
                quote(name)
                output.append(':')
                write(value, depth + 1)
            }
        }
    }

    private fun <T> bracket(ends: String, items: Iterable<T>, depth: Int, each: (T) -> Unit) {
        output.append(ends[0])
        items.forEachIndexed { index, item ->
            if (index > 0) output.append(',')
            breakLine(depth + 1)
            each(item)
        }
        breakLine(depth)
        output.append(ends[1])
    }

    private fun quote(text: String) {
        output.append('"')
        for (letter in text) {
            when (letter) {
                '"', '\\' -> output.append('\\').append(letter)
                '\n' -> output.append("\\n")
                in ' '..'~' -> output.append(letter)
                else -> output.append("\\u").append(letter.code.toString(16).padStart(4, '0'))
            }
        }
        output.append('"')
    }
}

class IndentingWriter : Writer() {
    override fun breakLine(depth: Int) {
        output.append('\n').append("  ".repeat(depth))
    }
}

val Json.children: Collection<Json>
    get() = when (this) {
        is Json.Items -> items
        is Json.Record -> fields.values
        else -> emptyList()
    }

fun Json.descendants(): Sequence<Json> = sequence {
    yield(this@descendants)
    children.forEach { yieldAll(it.descendants()) }
}

/** Follows a path of field names and positions, in which `*` is every child and `**` every descendant. */
fun Json.select(path: String): Sequence<Json> = path.split('.').fold(sequenceOf(this)) { found, step ->
    when (step) {
        "*" -> found.flatMap { it.children }
        "**" -> found.flatMap { it.descendants() }
        else -> found.mapNotNull { (it as? Json.Record)?.fields?.get(step) ?: step.toIntOrNull()?.let(it.children::elementAtOrNull) }
    }
}

typealias Schema = (Json) -> Boolean

inline fun <reified T : Json> kind(crossinline holds: (T) -> Boolean): Schema = { it is T && holds(it) }

fun listSchema(item: Schema): Schema = kind<Json.Items> { it.items.all(item) }

fun recordSchema(vararg fields: Pair<String, Schema>): Schema =
    kind<Json.Record> { record -> fields.all { (name, schema) -> schema(record.fields[name] ?: Json.Null) } }

val VOYAGE: Schema = recordSchema(
    "id" to kind<Json.Whole> { it.value >= 0 },
    "ship" to kind<Json.Text> { it.value.length in 3..30 },
    "stops" to listSchema(recordSchema("latitude" to kind<Json.Real> { it.value in -80.0..80.0 })),
)

class Inventor(private val random: Random) {
    private val words = Vocabulary(random, 600)

    private fun record(vararg fields: Pair<String, Json>): Json = Json.Record(fields.toMap())

    private fun anything(depth: Int): Json = when (random.nextInt(if (depth == 0) 4 else 7)) {
        0 -> if (random.nextBoolean()) Json.Null else Json.Truth(random.nextBoolean())
        1 -> Json.Whole(random.nextLong(-100_000, 100_000))
        2, 3 -> Json.Text(words.phrase(3) + "\"é\n\\ ".random(random))
        4 -> Json.Items(List(random.nextInt(5)) { anything(depth - 1) })
        else -> Json.Record(List(random.nextInt(5)) { words.word() }.associateWith { anything(depth - 1) })
    }

    private fun stop(): Json = record(
        "port" to Json.Text(words.word()),
        "latitude" to Json.Real(random.nextInt(-1440, 1440) / 16.0),
        "tons" to Json.Whole(random.nextLong(5000)),
    )

    fun voyage(id: Int): Json = record(
        "id" to Json.Whole(id.toLong()),
        "ship" to Json.Text(words.phrase(2)),
        "stops" to Json.Items(List(random.nextInt(1, 6)) { stop() }),
        "notes" to anything(4),
    )
}

fun main(): Unit = measured {
    val random = Random(3)
    val log = Json.Items(List(1200, Inventor(random)::voyage))
    for (writer in listOf(Writer(), IndentingWriter())) {
        val text: String = writer.text(log)
        check(Parser(text).document() == log) { "the document changed on its way" }
        add("${text.length} characters, ${Checksum().apply { add(text) }}")
    }

    val tons: List<Long> = listOf("*.stops.*.tons", "**.tons").map { path ->
        log.select(path).filterIsInstance<Json.Whole>().sumOf { it.value }
    }
    check(tons[0] == tons[1])
    add("${tons[0]} tons, ${log.select("*.stops.2.port").distinct().count()} third ports, ${log.items.count(VOYAGE)} valid")

    val outcomes: List<String> = log.items.map { voyage ->
        val text: String = Writer().text(voyage)
        val place: Int = random.nextInt(text.length)
        try {
            Parser(text.replaceRange(place, place + 1, "{}[],:\"\\-x".random(random).toString())).document()
            "accepted"
        } catch (error: SyntaxException) {
            check(error.position >= place - "false".length)
            error.message.orEmpty()
        }
    }
    outcomes.groupingBy { it }.eachCount().toList().sortedBy { it.first }.forEach { (outcome, count) -> add("$outcome: $count") }
}
