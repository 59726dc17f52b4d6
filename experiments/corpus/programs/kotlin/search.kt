// A search engine on three kinds of tree: a trie of words, a B-tree of dates, and persistent AVL trees of documents.
import kotlin.random.Random

/** An ordered set that is never changed: adding gives a new one, which shares most of the old. */
sealed class Tree<out T> {
    abstract val height: Int

    data object Empty : Tree<Nothing>() {
        override val height: Int get() = 0
    }

    class Fork<T>(val left: Tree<T>, val item: T, val right: Tree<T>) : Tree<T>() {
        override val height: Int = 1 + maxOf(left.height, right.height)
    }
}

fun <T> balanced(left: Tree<T>, item: T, right: Tree<T>): Tree<T> = when {
    left is Tree.Fork && left.height > right.height + 1 -> {
        val inner: Tree<T> = left.right
        if (inner is Tree.Fork && inner.height > left.left.height) {
            Tree.Fork(Tree.Fork(left.left, left.item, inner.left), inner.item, Tree.Fork(inner.right, item, right))
        } else {
            Tree.Fork(left.left, left.item, Tree.Fork(inner, item, right))
        }
    }
    right is Tree.Fork && right.height > left.height + 1 -> {
        val inner: Tree<T> = right.left
        if (inner is Tree.Fork && inner.height > right.right.height) {
            Tree.Fork(Tree.Fork(left, item, inner.left), inner.item, Tree.Fork(inner.right, right.item, right.right))
        } else {
            Tree.Fork(Tree.Fork(left, item, inner), right.item, right.right)
        }
    }
    else -> Tree.Fork(left, item, right)
}

operator fun <T : Comparable<T>> Tree<T>.plus(added: T): Tree<T> = when {
    this !is Tree.Fork -> Tree.Fork(Tree.Empty, added, Tree.Empty)
    added < item -> balanced(left + added, item, right)
    added > item -> balanced(left, item, right + added)
    else -> this
}

fun <T> Tree<T>.toList(into: MutableList<T> = mutableListOf()): List<T> {
    if (this is Tree.Fork) {
        left.toList(into)
        into += item
        right.toList(into)
    }
    return into
}

class BTree<K : Comparable<K>, V>(private val capacity: Int) {
    private var root: Page<K, V> = Leaf(mutableListOf(), mutableListOf())

    private class Split<K : Comparable<K>, V>(val key: K, val page: Page<K, V>)

    private abstract class Page<K : Comparable<K>, V>(val keys: MutableList<K>) {
        abstract fun insert(key: K, value: V, capacity: Int): Split<K, V>?
        abstract fun leafFor(key: K): Leaf<K, V>

        fun placeAfter(key: K): Int = keys.binarySearch(key).let { if (it < 0) -it - 1 else it + 1 }

        fun <T> MutableList<T>.cutFrom(start: Int): MutableList<T> =
            subList(start, size).let { tail -> tail.toMutableList().also { tail.clear() } }
    }

    private class Leaf<K : Comparable<K>, V>(keys: MutableList<K>, val values: MutableList<V>) : Page<K, V>(keys) {
        var next: Leaf<K, V>? = null

        override fun leafFor(key: K): Leaf<K, V> = this

        override fun insert(key: K, value: V, capacity: Int): Split<K, V>? {
            val place: Int = placeAfter(key)
            keys.add(place, key)
            values.add(place, value)
            if (keys.size <= capacity) return null
            val sibling: Leaf<K, V> = Leaf(keys.cutFrom(capacity / 2), values.cutFrom(capacity / 2))
            sibling.next = next
            next = sibling
            return Split(sibling.keys.first(), sibling)
        }
    }

    private class Branch<K : Comparable<K>, V>(keys: MutableList<K>, val pages: MutableList<Page<K, V>>) : Page<K, V>(keys) {
        override fun leafFor(key: K): Leaf<K, V> = pages[placeAfter(key)].leafFor(key)

        override fun insert(key: K, value: V, capacity: Int): Split<K, V>? {
            val place: Int = placeAfter(key)
            val split: Split<K, V> = pages[place].insert(key, value, capacity) ?: return null
            keys.add(place, split.key)
            pages.add(place + 1, split.page)
            if (keys.size <= capacity) return null
            val sibling: Branch<K, V> = Branch(keys.cutFrom(capacity / 2 + 1), pages.cutFrom(capacity / 2 + 1))
            return Split(keys.removeAt(keys.lastIndex), sibling)
        }
    }

    /** The [key] must be new. */
    operator fun set(key: K, value: V) {
        root.insert(key, value, capacity)?.let { root = Branch(mutableListOf(it.key), mutableListOf(root, it.page)) }
    }

    operator fun get(range: ClosedRange<K>): Sequence<V> = generateSequence(root.leafFor(range.start)) { it.next }
        .flatMap { it.keys.zip(it.values) }
        .dropWhile { it.first < range.start }
        .takeWhile { it.first in range }
        .map { it.second }
}

class Trie {
    private val children: MutableMap<Char, Trie> = HashMap()
    var documents: Tree<Int> = Tree.Empty
        private set

    fun add(word: String, document: Int) {
        word.fold(this) { node, letter -> node.children.getOrPut(letter, ::Trie) }.documents += document
    }

    fun find(prefix: String): Trie? = prefix.fold<Trie?>(this) { node, letter -> node?.children?.get(letter) }

    fun subtree(): List<Trie> = listOf(this) + children.values.flatMap { it.subtree() }
}

data class Stamp(val day: Int, val serial: Int) : Comparable<Stamp> {
    override fun compareTo(other: Stamp): Int = compareValuesBy(this, other, Stamp::day, Stamp::serial)
}

class Document(val id: Int, val day: Int, val words: List<String>)

class Index(documents: List<Document>) {
    val words: Trie = Trie()
    val dates: BTree<Stamp, Int> = BTree(12)

    init {
        for (document in documents) {
            document.words.forEach { words.add(it, document.id) }
            dates[Stamp(document.day, document.id)] = document.id
        }
    }
}

/** A query can be answered from the index, in order, or by reading a document. */
interface Query {
    fun search(index: Index): List<Int>
    fun matches(document: Document): Boolean
}

class Word(private val word: String) : Query {
    override fun search(index: Index): List<Int> = index.words.find(word)?.documents?.toList().orEmpty()
    override fun matches(document: Document): Boolean = word in document.words
}

class Prefix(private val prefix: String) : Query {
    override fun search(index: Index): List<Int> =
        index.words.find(prefix)?.subtree().orEmpty().flatMap { it.documents.toList() }.distinct().sorted()

    override fun matches(document: Document): Boolean = document.words.any { it.startsWith(prefix) }
}

class During(private val days: IntRange) : Query {
    override fun search(index: Index): List<Int> =
        index.dates[Stamp(days.first, 0)..Stamp(days.last, Int.MAX_VALUE)].sorted().toList()

    override fun matches(document: Document): Boolean = document.day in days
}

enum class Connective {
    AND {
        override fun holds(left: Boolean, right: Boolean): Boolean = left && right
    },
    OR {
        override fun holds(left: Boolean, right: Boolean): Boolean = left || right
    },
    WITHOUT {
        override fun holds(left: Boolean, right: Boolean): Boolean = left && !right
    };

    abstract fun holds(left: Boolean, right: Boolean): Boolean
}

class Combined(private val connective: Connective, private val left: Query, private val right: Query) : Query {
    override fun search(index: Index): List<Int> = buildList {
        val (lefts, rights) = listOf(left, right).map { ArrayDeque(it.search(index)) }
        while (lefts.isNotEmpty() || rights.isNotEmpty()) {
            val least: Int = minOf(lefts.firstOrNull() ?: Int.MAX_VALUE, rights.firstOrNull() ?: Int.MAX_VALUE)
            fun takeFrom(ids: ArrayDeque<Int>): Boolean = (ids.firstOrNull() == least).also { if (it) ids.removeFirst() }
            if (connective.holds(takeFrom(lefts), takeFrom(rights))) add(least)
        }
    }

    override fun matches(document: Document): Boolean = connective.holds(left.matches(document), right.matches(document))
}

fun main(): Unit = measured {
    val random = Random(7)
    val vocabulary = Vocabulary(random, 3000)
    val documents: List<Document> =
        List(2500) { Document(it, random.nextInt(1000), List(random.nextInt(8, 30)) { vocabulary.word() }) }
    val index = Index(documents.shuffled(random))
    val nodes: List<Trie> = index.words.subtree()
    check(nodes.sumOf { it.documents.toList().size } == documents.sumOf { it.words.toSet().size })
    add("${nodes.size} nodes, the tallest tree of height ${nodes.maxOf { it.documents.height }}")

    fun query(depth: Int): Query = when (random.nextInt(if (depth == 0) 4 else 12)) {
        0, 1 -> Word(vocabulary.word())
        2 -> Prefix(vocabulary.word().take(3))
        3 -> random.nextInt(1000).let { During(it..it + random.nextInt(60)) }
        else -> Combined(Connective.entries.random(random), query(depth - 1), query(depth - 1))
    }
    val checksum = Checksum()
    val sizes: List<Int> = List(400) { number ->
        val asked: Query = query(3)
        val found: List<Int> = asked.search(index)
        if (number % 50 == 0) check(found == documents.filter(asked::matches).map { it.id }) { "query $number" }
        found.onEach { checksum.add(it) }.size
    }
    add("${sizes.sum()} results, ${sizes.count { it == 0 }} queries without any, $checksum")
}
