// A warehouse as a simulation of events. Its workers are coroutines, and an order that fails is rolled back.
import kotlin.coroutines.Continuation
import kotlin.coroutines.EmptyCoroutineContext
import kotlin.coroutines.resume
import kotlin.coroutines.resumeWithException
import kotlin.coroutines.startCoroutine
import kotlin.coroutines.suspendCoroutine
import kotlin.properties.Delegates
import kotlin.random.Random

/** A skew heap, in which events of one time keep their order. */
class Event(val time: Int, private val serial: Int, val action: () -> Unit) {
    private var left: Event? = null
    private var right: Event? = null

    fun rest(): Event? = left?.merge(right) ?: right

    fun merge(other: Event?): Event {
        if (other == null) return this
        if (other.time < time || (other.time == time && other.serial < serial)) return other.merge(this)
        left = other.merge(right).also { right = left }
        return this
    }
}

class Simulation {
    private var agenda: Event? = null
    var now: Int = 0
        private set
    var events: Int = 0
        private set

    fun after(delay: Int, action: () -> Unit) {
        agenda = Event(now + delay, events++, action).merge(agenda)
    }

    fun launch(process: suspend () -> Unit): Unit =
        after(0) { process.startCoroutine(Continuation(EmptyCoroutineContext) { it.getOrThrow() }) }

    suspend fun pause(delay: Int): Unit = suspendCoroutine { waiting -> after(delay) { waiting.resume(Unit) } }

    fun run() {
        while (true) {
            val event: Event = agenda ?: return
            agenda = event.rest()
            now = event.time
            event.action()
        }
    }
}

abstract class OrderFailure(val reason: String) : Exception(reason)

class OutOfStock(val item: Item) : OrderFailure("out of stock")

class Declined : OrderFailure("payment declined")

class Impatience : OrderFailure("waited too long")

class Jam : OrderFailure("conveyor jammed")

/** Some machines of one kind, and the queue for them. */
class Station(private val simulation: Simulation, val capacity: Int) {
    private val queue: ArrayDeque<Continuation<Unit>> = ArrayDeque()
    var free: Int = capacity
        private set

    suspend fun acquire(patience: Int): AutoCloseable {
        if (free > 0) {
            free--
        } else {
            suspendCoroutine { waiting: Continuation<Unit> ->
                queue += waiting
                simulation.after(patience) { if (queue.remove(waiting)) waiting.resumeWithException(Impatience()) }
            }
        }
        return AutoCloseable {
            val next: Continuation<Unit>? = queue.removeFirstOrNull()
            if (next == null) free++ else simulation.after(0) { next.resume(Unit) }
        }
    }
}

class Item(val price: Int, onLow: (Item) -> Unit) {
    var stock: Int by Delegates.observable(START) { _, old, new -> if (new < LOW && old >= LOW) onLow(this) }
    var delivered: Int = 0

    companion object {
        const val START: Int = 30
        const val LOW: Int = 8
    }
}

class Client(var credit: Int)

class Order(val client: Client, val lines: Map<Item, Int>) {
    val price: Int = lines.entries.sumOf { (item, count) -> item.price * count }
}

class Transaction {
    private val undoing: MutableList<() -> Unit> = mutableListOf()

    fun step(action: () -> Unit, undo: () -> Unit) {
        action()
        undoing += undo
    }

    fun rollBack(): Unit = undoing.asReversed().forEach { it() }
}

inline fun <T> transaction(body: Transaction.() -> T): T {
    val transaction = Transaction()
    try {
        return transaction.body()
    } catch (failure: OrderFailure) {
        transaction.rollBack()
        throw failure
    }
}

inline fun <reified E : Throwable, T> retrying(times: Int, body: () -> T): T {
    repeat(times - 1) {
        try {
            return body()
        } catch (failure: Throwable) {
            if (failure !is E) throw failure
        }
    }
    return body()
}

interface Listener {
    fun shipped(order: Order, minutes: Int) {}
    fun failed(order: Order, failure: OrderFailure) {}
}

class Accounts : Listener {
    val sold: MutableMap<Item, Int> = HashMap()
    var takings: Int = 0

    override fun shipped(order: Order, minutes: Int) {
        takings += order.price
        order.lines.forEach { (item, count) -> sold[item] = sold.getOrElse(item) { 0 } + count }
    }
}

class Complaints : Listener {
    val reasons: MutableList<String> = mutableListOf()

    override fun failed(order: Order, failure: OrderFailure) {
        reasons += failure.reason
    }
}

class Stopwatch : Listener {
    val times: MutableList<Int> = mutableListOf()

    override fun shipped(order: Order, minutes: Int) {
        times += minutes
    }
}

class Warehouse(private val simulation: Simulation, private val random: Random, private val listeners: List<Listener>) {
    val items: List<Item> = List(120) { Item(random.nextInt(2, 90), ::reorder) }
    val stations: List<Station> = listOf(9, 4, 2).map { Station(simulation, it) }

    private fun reorder(item: Item): Unit = simulation.launch {
        simulation.pause(random.nextInt(100, 500))
        item.delivered += Item.START
        item.stock += Item.START
    }

    private suspend fun fulfil(order: Order): Unit = transaction {
        val (trolleys, benches, conveyors) = stations
        step({ if (order.client.credit < order.price) throw Declined() else order.client.credit -= order.price }) {
            order.client.credit += order.price
        }
        trolleys.acquire(40).use {
            for ((item, count) in order.lines) {
                simulation.pause(random.nextInt(2, 9))
                step({ if (item.stock < count) throw OutOfStock(item) else item.stock -= count }) { item.stock += count }
            }
            benches.acquire(15).use { simulation.pause(3 + order.lines.size) }
        }
        retrying<Jam, Unit>(3) {
            conveyors.acquire(30).use {
                simulation.pause(3)
                if (random.nextInt(4) == 0) throw Jam()
            }
        }
    }

    fun accept(order: Order): Unit = simulation.launch {
        val start: Int = simulation.now
        try {
            fulfil(order)
            listeners.forEach { it.shipped(order, simulation.now - start) }
        } catch (failure: OrderFailure) {
            listeners.forEach { it.failed(order, failure) }
        }
    }
}

fun main(): Unit = measured {
    val random = Random(8)
    val simulation = Simulation()
    val accounts = Accounts()
    val complaints = Complaints()
    val stopwatch = Stopwatch()
    val warehouse = Warehouse(simulation, random, listOf(accounts, complaints, stopwatch))
    val clients: List<Client> = List(500) { Client(random.nextInt(2000, 30000)) }
    val credit: Int = clients.sumOf { it.credit }
    val orders = 15000

    simulation.launch {
        repeat(orders) {
            val wanted: List<Item> = List(random.nextInt(1, 6)) { warehouse.items[random.nextInt(1 + random.nextInt(120))] }
            warehouse.accept(Order(clients.random(random), wanted.associateWith { random.nextInt(1, 4) }))
            simulation.pause(random.nextInt(5))
        }
    }
    simulation.run()

    check(stopwatch.times.size + complaints.reasons.size == orders) { "an order is lost" }
    check(clients.sumOf { it.credit } + accounts.takings == credit) { "money is lost" }
    check(warehouse.items.all { it.stock + (accounts.sold[it] ?: 0) == Item.START + it.delivered }) { "stock is lost" }
    check(warehouse.stations.all { it.free == it.capacity }) { "a machine is still taken" }
    val times: List<Int> = stopwatch.times.sorted()
    add("${simulation.events} events in ${simulation.now} minutes, takings ${accounts.takings}")
    add("${times.size} shipped, half within ${times[times.size / 2]} minutes and all within ${times.last()}")
    complaints.reasons.groupingBy { it }.eachCount().toList().sortedBy { it.first }.forEach { (reason, count) -> add("$reason: $count") }
}
