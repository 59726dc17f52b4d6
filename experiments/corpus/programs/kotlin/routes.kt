// A road map: shortest routes, the cheapest network, one-way districts and the greatest traffic, each found in two ways.
import kotlin.math.abs
import kotlin.random.Random

class Heap<T>(private val order: Comparator<T>) {
    private val items: MutableList<T> = ArrayList()

    fun add(item: T) {
        var hole: Int = items.size
        items += item
        while (hole > 0 && order.compare(item, items[(hole - 1) / 2]) < 0) {
            items[hole] = items[(hole - 1) / 2]
            hole = (hole - 1) / 2
        }
        items[hole] = item
    }

    fun poll(): T? {
        val last: T = items.removeLastOrNull() ?: return null
        val least: T = items.firstOrNull() ?: return last
        var hole = 0
        while (true) {
            var child: Int = 2 * hole + 1
            if (child + 1 < items.size && order.compare(items[child + 1], items[child]) < 0) child++
            if (child >= items.size || order.compare(last, items[child]) <= 0) break
            items[hole] = items[child]
            hole = child
        }
        items[hole] = last
        return least
    }
}

data class Point(val x: Int, val y: Int) {
    infix fun blocksTo(other: Point): Int = abs(x - other.x) + abs(y - other.y)
}

class Town(val id: Int, val place: Point) {
    val leaving: MutableList<Road> = mutableListOf()
    val arriving: MutableList<Road> = mutableListOf()

    override fun hashCode(): Int = id
    override fun equals(other: Any?): Boolean = this === other
}

class Road(val from: Town, val to: Town, val minutes: Int, val lanes: Int) {
    fun beyond(town: Town): Town = if (town === from) to else from
}

class Atlas(side: Int, random: Random) {
    val towns: List<Town> = List(side * side) { Town(it, Point(it % side, it / side)) }
    val roads: List<Road> = buildList {
        val byPlace: Map<Point, Town> = towns.associateBy { it.place }
        for (town in towns) {
            val (x, y) = town.place
            for (other in listOf(Point(x + 1, y), Point(x, y + 1)).mapNotNull(byPlace::get)) {
                val ends: List<Pair<Town, Town>> = listOf(town to other, other to town).shuffled(random)
                ends.take(random.nextInt(1, 3)).forEach { (from, to) ->
                    add(Road(from, to, random.nextInt(LEAST_MINUTES, 30), random.nextInt(1, 9)))
                }
            }
        }
    }

    init {
        for (road in roads) {
            road.from.leaving += road
            road.to.arriving += road
        }
    }

    companion object {
        const val LEAST_MINUTES: Int = 10
    }
}

class Journey(val town: Town, val minutes: Int, val estimate: Int, val before: Journey?)

/** Dijkstra's algorithm, or A* with an [outlook] that never overestimates. */
fun quickest(start: Town, goal: Town, outlook: (Town) -> Int = { 0 }): Journey? {
    val settled: MutableSet<Town> = HashSet()
    val frontier: Heap<Journey> = Heap(compareBy { it.estimate })
    frontier.add(Journey(start, 0, outlook(start), null))
    while (true) {
        val journey: Journey = frontier.poll() ?: return null
        if (journey.town === goal) return journey
        if (!settled.add(journey.town)) continue
        for (road in journey.town.leaving.filterNot { it.to in settled }) {
            val minutes: Int = journey.minutes + road.minutes
            frontier.add(Journey(road.to, minutes, minutes + outlook(road.to), journey))
        }
    }
}

class Partition(size: Int) {
    private val parents: IntArray = IntArray(size) { it }

    private tailrec fun root(member: Int): Int {
        if (parents[member] == member) return member
        parents[member] = parents[parents[member]]
        return root(parents[member])
    }

    fun join(a: Int, b: Int): Boolean = (root(a) != root(b)).also { parents[root(a)] = root(b) }
}

fun Atlas.kruskal(): List<Road> {
    val partition = Partition(towns.size)
    return roads.sortedBy { it.minutes }.filter { partition.join(it.from.id, it.to.id) }
}

fun Atlas.prim(): List<Road> = buildList {
    val reached = BooleanArray(towns.size)
    val border: Heap<Road> = Heap { a, b -> a.minutes - b.minutes }
    fun reach(town: Town) {
        reached[town.id] = true
        (town.leaving + town.arriving).forEach(border::add)
    }
    reach(towns.first())
    for (road in generateSequence(border::poll)) {
        val town: Town = listOf(road.from, road.to).find { !reached[it.id] } ?: continue
        add(road)
        reach(town)
    }
}

/** The towns that [start] leads to and that are not yet [seen], each after all that it leads to. */
fun postorder(start: Town, seen: MutableSet<Town>, next: (Town) -> List<Town>): List<Town> = buildList {
    val path: ArrayDeque<Pair<Town, Iterator<Town>>> = ArrayDeque()
    if (seen.add(start)) path += start to next(start).iterator()
    while (path.isNotEmpty()) {
        val (town, rest) = path.last()
        if (rest.hasNext()) {
            rest.next().takeIf(seen::add)?.let { path += it to next(it).iterator() }
        } else {
            add(town)
            path.removeLast()
        }
    }
}

/** Kosaraju's strongly connected components, by the roads of at least so many [lanes]. */
fun Atlas.districts(lanes: Int): List<List<Town>> {
    val seen: MutableSet<Town> = HashSet()
    val order: List<Town> = towns.flatMap { start -> postorder(start, seen) { town -> town.leaving.filter { it.lanes >= lanes }.map { it.to } } }
    seen.clear()
    return order.asReversed()
        .map { start -> postorder(start, seen) { town -> town.arriving.filter { it.lanes >= lanes }.map { it.from } } }
        .filter { it.isNotEmpty() }
}

/** Edmonds and Karp's greatest flow, which must equal the lanes that leave what the source still reaches. */
fun Atlas.greatestTraffic(source: Town, sink: Town): Int {
    val used: MutableMap<Road, Int> = HashMap()
    fun spare(road: Road, from: Town): Int = (used[road] ?: 0).let { if (from === road.from) road.lanes - it else it }
    var traffic = 0
    while (true) {
        val cameBy: MutableMap<Town, Road?> = mutableMapOf(source to null)
        val queue: ArrayDeque<Town> = ArrayDeque(listOf(source))
        while (queue.isNotEmpty() && sink !in cameBy) {
            val town: Town = queue.removeFirst()
            for (road in town.leaving + town.arriving) {
                if (road.beyond(town) in cameBy || spare(road, town) == 0) continue
                cameBy[road.beyond(town)] = road
                queue += road.beyond(town)
            }
        }
        if (sink !in cameBy) {
            check(traffic == roads.filter { it.from in cameBy && it.to !in cameBy }.sumOf { it.lanes })
            return traffic
        }
        val way: List<Pair<Road, Town>> = generateSequence(sink) { cameBy[it]?.beyond(it) }
            .zipWithNext { town, before -> cameBy.getValue(town)!! to before }
            .toList()
        val added: Int = way.minOf { (road, from) -> spare(road, from) }
        way.forEach { (road, from) -> used[road] = (used[road] ?: 0) + if (from === road.from) added else -added }
        traffic += added
    }
}

fun main(): Unit = measured {
    val random = Random(4)
    val atlas = Atlas(56, random)
    val journeys: List<Journey> = (1..30).mapNotNull {
        val (start, goal) = List(2) { atlas.towns.random(random) }
        val guided: Journey? = quickest(start, goal) { Atlas.LEAST_MINUTES * (it.place blocksTo goal.place) }
        guided.also { check(guided?.minutes == quickest(start, goal)?.minutes) }
    }
    val stops: Int = journeys.sumOf { last -> generateSequence(last) { it.before }.count() }
    add("${journeys.size} journeys of ${journeys.sumOf { it.minutes }} minutes through $stops towns")

    val (network, other) = listOf(atlas.kruskal(), atlas.prim())
    check(network.size == atlas.towns.size - 1 && network.sumOf { it.minutes } == other.sumOf { it.minutes })
    add("the cheapest network takes ${network.sumOf { it.minutes }} minutes")

    for (lanes in listOf(1, 3, 5)) {
        val districts: List<List<Town>> = atlas.districts(lanes)
        val rank: Map<Town, Int> = districts.flatMapIndexed { index, towns -> towns.map { it to index } }.toMap()
        check(atlas.roads.all { it.lanes < lanes || rank.getValue(it.from) <= rank.getValue(it.to) })
        add("$lanes lanes: ${districts.size} districts, the largest of ${districts.maxOf { it.size }} towns")
    }
    add("traffic " + atlas.towns.shuffled(random).take(8).chunked(2) { (from, to) -> atlas.greatestTraffic(from, to) })
}
