// What the Kotlin programs share: timing marks, a checksum, and words that are the same everywhere.
@file:OptIn(kotlin.wasm.ExperimentalWasmInterop::class)

import kotlin.random.Random
import kotlin.wasm.WasmImport

@WasmImport("bench", "start")
private external fun benchStart()

@WasmImport("bench", "end")
private external fun benchEnd()

/** Times [work], and then prints the lines that it has reported. */
fun measured(work: MutableList<String>.() -> Unit) {
    benchStart()
    val report: List<String> = buildList(work)
    benchEnd()
    report.forEach(::println)
}

class Checksum {
    private var state: Int = 17

    fun add(value: Int) {
        state = (state xor value xor (state ushr 15)) * 16777619
    }

    fun add(text: String): Unit = text.forEach { add(it.code) }

    override fun toString(): String = state.toUInt().toString(16).padStart(8, '0')
}

/** Words of which the common ones come far more often, as in prose. */
class Vocabulary(private val random: Random, size: Int) {
    private val words: List<String> = List(size) {
        buildString {
            repeat(random.nextInt(2, 10)) { append((if (it % 2 == 0) "bcddfghllmnnprrsstttvw" else "aeeiou").random(random)) }
        }
    }

    fun word(): String = words[random.nextInt(1 + random.nextInt(1 + random.nextInt(words.size)))]

    fun phrase(length: Int): String = (1..length).joinToString(" ") { word() }
}
