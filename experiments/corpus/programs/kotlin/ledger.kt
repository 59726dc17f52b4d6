// A shop's books: orders are priced, posted in double entry, and summed up by the standard collections.
import kotlin.random.Random

enum class Region { NORTH, EAST, SOUTH, WEST }

enum class Category(val taxPercent: Int) { FOOD(5), BOOKS(0), TOOLS(20), CLOTHES(12), TOYS(20) }

value class Money(val cents: Long) : Comparable<Money> {
    operator fun plus(other: Money): Money = Money(cents + other.cents)
    operator fun minus(other: Money): Money = Money(cents - other.cents)
    operator fun times(count: Int): Money = Money(cents * count)
    fun percent(rate: Int): Money = Money((cents * rate + 50) / 100)
    override fun compareTo(other: Money): Int = cents.compareTo(other.cents)
    override fun toString(): String = "${cents / 100}.${(cents % 100).toString().padStart(2, '0')}"

    companion object {
        val ZERO: Money = Money(0)
    }
}

inline fun <T> Iterable<T>.total(amount: (T) -> Money): Money = fold(Money.ZERO) { sum, item -> sum + amount(item) }

data class Product(val id: Int, val name: String, val category: Category, val price: Money)

data class Customer(val id: Int, val name: String, val region: Region, val isMember: Boolean)

data class Line(val product: Product, val quantity: Int) {
    val gross: Money get() = product.price * quantity
}

data class Order(val id: Int, val day: Int, val customer: Customer, val lines: List<Line>)

data class Invoice(val order: Order, val net: Money, val discount: Money, val tax: Money) {
    val due: Money get() = net + tax
}

fun interface Offer {
    fun discount(order: Order): Money
}

val OFFERS: List<Offer> = listOf(
    Offer { order -> if (order.customer.isMember) order.lines.total { it.gross }.percent(5) else Money.ZERO },
    Offer { order -> order.lines.filter { it.quantity >= 3 }.total { it.product.price * (it.quantity / 3) } },
    Offer { order ->
        val categories: Set<Category> = order.lines.mapTo(HashSet()) { it.product.category }
        if (categories.size >= 4) order.lines.minOf { it.product.price } else Money.ZERO
    },
)

fun invoice(order: Order): Invoice {
    val discount: Money = OFFERS.maxOf { it.discount(order) }
    val tax: Money = order.lines.groupBy { it.product.category }.entries.total { (category, lines) ->
        lines.total { it.gross }.percent(category.taxPercent)
    }
    return Invoice(order, order.lines.total { it.gross } - discount, discount, tax)
}

sealed interface Account {
    data class Receivable(val customer: Int) : Account
    data class Sales(val region: Region) : Account
    data object Discounts : Account
    data object Tax : Account
    data object Cash : Account
}

class Books {
    private val balances: MutableMap<Account, Money> = HashMap()

    operator fun get(account: Account): Money = balances[account] ?: Money.ZERO

    fun post(debit: Account, credit: Account, amount: Money) {
        balances[debit] = this[debit] + amount
        balances[credit] = this[credit] - amount
    }

    fun sum(chosen: (Account) -> Boolean): Money = balances.filterKeys(chosen).values.total { it }
}

/** Keeps the values that were used last. */
class RecentCache<K, V : Any>(private val capacity: Int, private val compute: (K) -> V) {
    private val entries: MutableMap<K, V> = LinkedHashMap()
    var misses: Int = 0
        private set

    operator fun get(key: K): V {
        val value: V = entries.remove(key) ?: compute(key).also { misses++ }
        entries[key] = value
        if (entries.size > capacity) entries.remove(entries.keys.first())
        return value
    }
}

fun <T> List<T>.favourite(random: Random): T = this[random.nextInt(1 + random.nextInt(size))]

fun makeOrders(random: Random, count: Int): List<Order> {
    val names = Vocabulary(random, 2000)
    val products: List<Product> =
        List(400) { Product(it, names.phrase(2), Category.entries.random(random), Money(random.nextLong(50, 9000))) }
    val customers: List<Customer> =
        List(900) { Customer(it, names.word(), Region.entries.random(random), random.nextInt(3) == 0) }
    return List(count) { id ->
        val basket: List<Product> = List(random.nextInt(1, 8)) { products.favourite(random) }.distinctBy { it.id }
        Order(id, id * 365 / count, customers.favourite(random), basket.map { Line(it, random.nextInt(1, 6)) })
    }
}

/** Every invoice is paid some forty invoices later. Returns those that are still open. */
fun settle(invoices: List<Invoice>, books: Books): List<Invoice> {
    val open: ArrayDeque<Invoice> = ArrayDeque()
    for (invoice in invoices) {
        val customer = Account.Receivable(invoice.order.customer.id)
        val sales = Account.Sales(invoice.order.customer.region)
        books.post(customer, sales, invoice.net)
        books.post(Account.Discounts, sales, invoice.discount)
        books.post(customer, Account.Tax, invoice.tax)
        open.addLast(invoice)
        while (open.size > 30 + invoice.order.id % 20) {
            val paid: Invoice = open.removeFirst()
            books.post(Account.Cash, Account.Receivable(paid.order.customer.id), paid.due)
        }
    }
    return open
}

fun boughtTogether(orders: List<Order>): Map<Pair<Int, Int>, Int> = orders.asSequence()
    .map { order -> order.lines.map { it.product.id }.sorted() }
    .flatMap { ids -> ids.flatMapIndexed { index, first -> ids.drop(index + 1).map { first to it } } }
    .groupingBy { it }
    .eachCount()

fun bestWeek(invoices: List<Invoice>): IndexedValue<Money> {
    val byDay: Map<Int, Money> = invoices.groupingBy { it.order.day }.fold(Money.ZERO) { sum, each -> sum + each.net }
    val days: List<Money> = List(365) { byDay[it] ?: Money.ZERO }
    val weeks: List<Money> = days.windowed(7) { week -> week.total { it } }
    val running: List<Money> = days.runningFold(Money.ZERO) { sum, day -> sum + day }
    check(weeks == running.zip(running.drop(7)) { before, after -> after - before })
    return weeks.withIndex().maxBy { it.value }
}

fun main(): Unit = measured {
    val orders: List<Order> = makeOrders(Random(1), 9000)
    val invoices: List<Invoice> = orders.map(::invoice)
    val books = Books()
    val open: List<Invoice> = settle(invoices, books)
    check(books.sum { true } == Money.ZERO) { "the books do not balance" }
    check(books.sum { it is Account.Receivable } == open.total { it.due })
    add("cash ${books[Account.Cash]}, discounts ${books[Account.Discounts]}, ${open.size} open")

    val byRegion: Map<Region, List<Invoice>> = invoices.groupBy { it.order.customer.region }
    for (region in Region.entries) {
        val own: List<Invoice> = byRegion.getValue(region)
        check(own.total { it.net + it.discount } + books[Account.Sales(region)] == Money.ZERO)
        val spending: Map<Customer, Money> = own.groupBy { it.order.customer }.mapValues { (_, all) -> all.total { it.due } }
        val best: List<Pair<Customer, Money>> =
            spending.toList().sortedWith(compareByDescending<Pair<Customer, Money>> { it.second }.thenBy { it.first.id })
        add("$region: " + best.take(3).joinToString { (customer, sum) -> "${customer.name} $sum" })
    }

    val pairs: Map<Pair<Int, Int>, Int> = boughtTogether(orders)
    check(pairs.values.sum() == orders.sumOf { it.lines.size * (it.lines.size - 1) / 2 })
    add("${pairs.size} pairs, the commonest ${pairs.values.max()} times")
    add(bestWeek(invoices).let { (day, takings) -> "the best week starts on day $day with $takings" })

    val history: Map<Int, List<Order>> = orders.groupBy { it.customer.id }
    val tastes: RecentCache<Int, Set<Int>> =
        RecentCache(200) { customer -> history.getValue(customer).flatMap { it.lines }.map { it.product.id }.toSet() }
    val shared: Int = orders.take(1500).zipWithNext { a, b -> (tastes[a.customer.id] intersect tastes[b.customer.id]).size }.sum()
    add("$shared shared tastes, ${tastes.misses} misses")
}
