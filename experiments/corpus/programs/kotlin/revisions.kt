// A wiki: pages are revised, compared, patched, searched for misspellings and rendered as wrapped text and HTML.
import kotlin.random.Random

sealed interface Edit {
    data class Keep(val count: Int) : Edit
    data class Remove(val line: String) : Edit
    data class Insert(val line: String) : Edit
}

/** Myers's shortest edit script. */
fun difference(old: List<String>, new: List<String>): List<Edit> {
    val middle: Int = old.size + new.size + 1
    val fronts: MutableList<IntArray> = mutableListOf(IntArray(2 * middle + 1))
    fun comesDown(front: IntArray, depth: Int, diagonal: Int): Boolean =
        diagonal == -depth || (diagonal != depth && front[middle + diagonal - 1] < front[middle + diagonal + 1])

    search@ for (depth in 0 until middle) {
        val front: IntArray = fronts.last().copyOf()
        for (diagonal in -depth..depth step 2) {
            var x: Int = if (comesDown(front, depth, diagonal)) front[middle + diagonal + 1] else front[middle + diagonal - 1] + 1
            while (x < old.size && x - diagonal < new.size && old[x] == new[x - diagonal]) x++
            front[middle + diagonal] = x
            if (x >= old.size && x - diagonal >= new.size) break@search
        }
        fronts += front
    }

    val edits: MutableList<Edit> = mutableListOf()
    var x: Int = old.size
    var diagonal: Int = old.size - new.size
    for (depth in fronts.lastIndex downTo 1) {
        val isInsertion: Boolean = comesDown(fronts[depth], depth, diagonal)
        diagonal += if (isInsertion) 1 else -1
        val before: Int = fronts[depth][middle + diagonal]
        val kept: Int = x - before - (if (isInsertion) 0 else 1)
        if (kept > 0) edits += Edit.Keep(kept)
        edits += if (isInsertion) Edit.Insert(new[before - diagonal]) else Edit.Remove(old[before])
        x = before
    }
    if (x > 0) edits += Edit.Keep(x)
    return edits.asReversed()
}

fun formatPatch(edits: List<Edit>): String = edits.joinToString("\n") { edit ->
    when (edit) {
        is Edit.Keep -> "@ ${edit.count}"
        is Edit.Remove -> "- ${edit.line}"
        is Edit.Insert -> "+ ${edit.line}"
    }
}

fun applyPatch(old: List<String>, patch: String): List<String> = buildList {
    val source: Iterator<String> = old.iterator()
    for (line in patch.lineSequence()) {
        val text: String = line.substring(2)
        when (line.first()) {
            '@' -> repeat(text.toInt()) { add(source.next()) }
            '-' -> check(source.next() == text) { "the patch does not fit" }
            else -> add(text)
        }
    }
}

/** Breaks lines so that the squares of the gaps at their ends have the least sum. */
fun wrap(paragraph: String, width: Int): List<String> {
    val words: List<String> = paragraph.split(' ').filter(String::isNotEmpty)
    val cost = IntArray(words.size + 1)
    val next = IntArray(words.size)
    for (first in words.indices.reversed()) {
        cost[first] = Int.MAX_VALUE
        var length: Int = -1
        for (last in first until words.size) {
            length += words[last].length + 1
            if (length > width && last > first) break
            val gap: Int = if (last == words.lastIndex) 0 else width - length
            if (gap * gap + cost[last + 1] < cost[first]) {
                cost[first] = gap * gap + cost[last + 1]
                next[first] = last + 1
            }
        }
    }
    val starts: Sequence<Int> = generateSequence(0) { next.getOrNull(it) }
    return starts.zipWithNext { from, to -> words.subList(from, to).joinToString(" ") }.toList()
}

val LINK: Regex = Regex("""\[\[(\w+)(?:\|([\w ]+))?\]\]""")
val EMPHASIS: Regex = Regex("""\*([a-z ]+)\*""")

fun renderInline(text: String): String {
    val escaped: String = text.replace("&", "&amp;").replace("<", "&lt;")
    val linked: String = LINK.replace(escaped) { match ->
        val (page, label) = match.destructured
        "<a href=\"/${page.uppercase()}\">${label.ifEmpty { page }}</a>"
    }
    return if ('*' in linked) EMPHASIS.replace(linked, "<em>$1</em>") else linked
}

fun renderPage(lines: List<String>): String = buildString {
    var isInList = false
    for (line in lines) {
        if (isInList != line.startsWith("- ")) {
            isInList = !isInList
            appendLine(if (isInList) "<ul>" else "</ul>")
        }
        when {
            isInList -> appendLine("<li>${renderInline(line.removePrefix("- "))}</li>")
            line.startsWith('#') -> {
                val level: Int = line.takeWhile { it == '#' }.length
                val title: String = line.drop(level).trim().split(' ').joinToString(" ") { it.replaceFirstChar(Char::uppercase) }
                appendLine("<h$level>$title</h$level>")
            }
            else -> append("<p>").append(renderInline(line)).appendLine("</p>")
        }
    }
    if (isInList) appendLine("</ul>")
}

fun distance(a: String, b: String): Int {
    var previous = IntArray(b.length + 1) { it }
    for ((row, letter) in a.withIndex()) {
        val current = IntArray(b.length + 1)
        current[0] = row + 1
        for (column in b.indices) {
            val change: Int = previous[column] + if (letter == b[column]) 0 else 1
            current[column + 1] = minOf(change, previous[column + 1] + 1, current[column] + 1)
        }
        previous = current
    }
    return previous.last()
}

class Author(private val random: Random) {
    private val words = Vocabulary(random, 1500)

    private fun fragment(): String = when (random.nextInt(9)) {
        0 -> "[[${words.word()}]]"
        1 -> "[[${words.word()}|${words.phrase(2)}]]"
        2 -> "*${words.phrase(2)}*"
        3 -> "${random.nextInt(1000)} < ${words.word()} &"
        else -> words.phrase(random.nextInt(2, 7))
    }

    fun line(): String = when (random.nextInt(8)) {
        0 -> "#".repeat(random.nextInt(1, 4)) + " " + words.phrase(3)
        1, 2 -> "- " + fragment()
        else -> List(random.nextInt(2, 9)) { fragment() }.joinToString(" ", postfix = ".")
    }

    fun revise(page: List<String>): List<String> = page.flatMap { old ->
        when (random.nextInt(30)) {
            0 -> emptyList()
            1 -> listOf(old, line())
            2 -> listOf(old.replaceFirst("e", "ea"))
            else -> listOf(old)
        }
    }
}

fun main(): Unit = measured {
    val author = Author(Random(2))
    repeat(4) { number ->
        val versions: List<List<String>> = generateSequence(List(160) { author.line() }, author::revise).take(25).toList()
        val patches: List<String> = versions.zipWithNext { old, new -> formatPatch(difference(old, new)) }
        val page: List<String> = patches.fold(versions.first(), ::applyPatch)
        check(page == versions.last()) { "the patches do not lead to the last version" }

        val html: String = renderPage(page)
        check(html.split("<a href").size - 1 == page.sumOf { it.split("[[").size - 1 })
        val wrapped: List<String> = listOf(40, 72).flatMap { width ->
            page.flatMap { wrap(it, width) }.also { lines ->
                check(lines.all { it.length <= width } && lines.joinToString(" ") == page.joinToString(" "))
            }
        }

        val counts: Map<String, Int> = page.flatMap { it.split(' ') }.filter { it.all(Char::isLetter) }.groupingBy { it }.eachCount()
        val (rare, common) = counts.keys.sorted().partition { counts[it] == 1 }
        val slips: Int = rare.filter { "ea" in it }.count { word -> common.any { distance(word, it) == 1 } }

        val checksum = Checksum()
        (patches + html + wrapped).forEach { checksum.add(it) }
        add("page $number: ${patches.sumOf { it.length }} characters of patches, ${wrapped.size} lines, $slips slips, $checksum")
    }
}
