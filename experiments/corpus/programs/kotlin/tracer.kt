// A ray tracer: shapes, textures and materials behind interfaces, and a new small vector for every step.
import kotlin.math.abs
import kotlin.math.floor
import kotlin.math.max
import kotlin.math.min
import kotlin.math.sqrt
import kotlin.random.Random

const val NEAR: Double = 1e-6

data class Vector(val x: Double, val y: Double, val z: Double) {
    val length: Double get() = sqrt(this dot this)

    operator fun plus(other: Vector): Vector = Vector(x + other.x, y + other.y, z + other.z)
    operator fun minus(other: Vector): Vector = Vector(x - other.x, y - other.y, z - other.z)
    operator fun times(scale: Double): Vector = Vector(x * scale, y * scale, z * scale)
    operator fun times(other: Vector): Vector = Vector(x * other.x, y * other.y, z * other.z)
    operator fun unaryMinus(): Vector = this * -1.0
    operator fun get(axis: Int): Double = if (axis == 0) x else if (axis == 1) y else z
    infix fun dot(other: Vector): Double = x * other.x + y * other.y + z * other.z
    infix fun cross(other: Vector): Vector =
        Vector(y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x)

    fun unit(): Vector = this * (1 / length)
    fun mirrored(normal: Vector): Vector = this - normal * (2 * (this dot normal))

    inline fun zip(other: Vector, combine: (Double, Double) -> Double): Vector =
        Vector(combine(x, other.x), combine(y, other.y), combine(z, other.z))
}

fun grey(level: Double): Vector = Vector(level, level, level)

class Ray(val origin: Vector, val direction: Vector) {
    fun at(distance: Double): Vector = origin + direction * distance
}

class Hit(val distance: Double, val point: Vector, val normal: Vector, val material: Material)

class Box(val low: Vector, val high: Vector) {
    val centre: Vector get() = (low + high) * 0.5

    operator fun plus(other: Box): Box = Box(low.zip(other.low, ::min), high.zip(other.high, ::max))

    fun isCrossedBy(ray: Ray, limit: Double): Boolean {
        var entry = 0.0
        var exit: Double = limit
        for (axis in 0..2) {
            val first: Double = (low[axis] - NEAR - ray.origin[axis]) / ray.direction[axis]
            val second: Double = (high[axis] + NEAR - ray.origin[axis]) / ray.direction[axis]
            entry = max(entry, min(first, second))
            exit = min(exit, max(first, second))
        }
        return entry <= exit
    }
}

interface Shape {
    val bounds: Box

    /** The nearest hit before [limit]. */
    fun intersect(ray: Ray, limit: Double): Hit?
}

class Sphere(private val centre: Vector, private val radius: Double, private val material: Material) : Shape {
    override val bounds: Box = Box(centre - grey(radius), centre + grey(radius))

    override fun intersect(ray: Ray, limit: Double): Hit? {
        val offset: Vector = centre - ray.origin
        val along: Double = offset dot ray.direction
        val square: Double = radius * radius - (offset dot offset) + along * along
        if (square < 0) return null
        val distance: Double = (along - sqrt(square)).takeIf { it > NEAR } ?: (along + sqrt(square))
        if (distance !in NEAR..limit) return null
        return ray.at(distance).let { Hit(distance, it, (it - centre).unit(), material) }
    }
}

class Triangle(private val corner: Vector, second: Vector, third: Vector, private val material: Material) : Shape {
    private val across: Vector = second - corner
    private val up: Vector = third - corner
    private val normal: Vector by lazy { (across cross up).unit() }
    override val bounds: Box = listOf(corner, second, third).map { Box(it, it) }.reduce(Box::plus)

    override fun intersect(ray: Ray, limit: Double): Hit? {
        val side: Vector = ray.direction cross up
        val volume: Double = across dot side
        if (abs(volume) < NEAR) return null
        val offset: Vector = ray.origin - corner
        val turned: Vector = offset cross across
        val u: Double = (offset dot side) / volume
        val v: Double = (ray.direction dot turned) / volume
        val distance: Double = (up dot turned) / volume
        if (u < 0 || v < 0 || u + v > 1 || distance !in NEAR..limit) return null
        return Hit(distance, ray.at(distance), if (volume > 0) normal else -normal, material)
    }
}

class Moved(private val shape: Shape, private val shift: Vector) : Shape {
    override val bounds: Box = Box(shape.bounds.low + shift, shape.bounds.high + shift)

    override fun intersect(ray: Ray, limit: Double): Hit? =
        shape.intersect(Ray(ray.origin - shift, ray.direction), limit)?.run { Hit(distance, point + shift, normal, material) }
}

open class Group(private val members: List<Shape>) : Shape {
    final override val bounds: Box = members.map { it.bounds }.reduce(Box::plus)

    override fun intersect(ray: Ray, limit: Double): Hit? =
        members.fold(null as Hit?) { nearest, member -> member.intersect(ray, nearest?.distance ?: limit) ?: nearest }
}

class BoundedGroup(members: List<Shape>) : Group(members) {
    override fun intersect(ray: Ray, limit: Double): Hit? = if (bounds.isCrossedBy(ray, limit)) super.intersect(ray, limit) else null
}

fun hierarchy(shapes: List<Shape>): Shape {
    if (shapes.size <= 3) return BoundedGroup(shapes)
    val extent: Vector = Group(shapes).bounds.run { high - low }
    val axis: Int = (0..2).maxBy { extent[it] }
    return BoundedGroup(shapes.sortedBy { it.bounds.centre[axis] }.chunked((shapes.size + 1) / 2).map(::hierarchy))
}

fun interface Texture {
    fun colourAt(point: Vector): Vector
}

class Chequers(private val dark: Texture, private val light: Texture) : Texture {
    override fun colourAt(point: Vector): Vector =
        (if ((floor(point.x) + floor(point.z)).toInt() % 2 == 0) dark else light).colourAt(point)
}

abstract class Material {
    abstract fun shade(scene: Scene, ray: Ray, hit: Hit, depth: Int): Vector
}

open class Matte(private val texture: Texture) : Material() {
    override fun shade(scene: Scene, ray: Ray, hit: Hit, depth: Int): Vector {
        val light: Vector = scene.lamps.fold(grey(0.08)) { sum, (place, colour) ->
            val towards: Vector = place - hit.point
            val slope: Double = towards.unit() dot hit.normal
            val isLit: Boolean = slope > 0 && scene.world.intersect(Ray(hit.point, towards.unit()), towards.length) == null
            if (isLit) sum + colour * slope else sum
        }
        return light * texture.colourAt(hit.point)
    }
}

class Polished(texture: Texture, private val gloss: Double) : Matte(texture) {
    override fun shade(scene: Scene, ray: Ray, hit: Hit, depth: Int): Vector =
        super.shade(scene, ray, hit, depth) * (1 - gloss) +
            scene.trace(Ray(hit.point, ray.direction.mirrored(hit.normal)), depth - 1) * gloss
}

class Glass(private val index: Double) : Material() {
    override fun shade(scene: Scene, ray: Ray, hit: Hit, depth: Int): Vector {
        val (normal, ratio) = if ((ray.direction dot hit.normal) < 0) hit.normal to 1 / index else -hit.normal to index
        val cosine: Double = -(ray.direction dot normal)
        val square: Double = 1 - ratio * ratio * (1 - cosine * cosine)
        val onward: Vector =
            if (square < 0) ray.direction.mirrored(normal) else ray.direction * ratio + normal * (ratio * cosine - sqrt(square))
        return scene.trace(Ray(hit.point, onward.unit()), depth - 1) * 0.95
    }
}

data class Lamp(val place: Vector, val colour: Vector)

class Scene(val world: Shape, val lamps: List<Lamp>) {
    fun trace(ray: Ray, depth: Int): Vector {
        if (depth == 0) return grey(0.0)
        val hit: Hit = world.intersect(ray, 1000.0) ?: return Vector(0.5, 0.7, 1.0) * (0.7 + 0.3 * ray.direction.y)
        return hit.material.shade(this, ray, hit, depth)
    }

    fun pixel(column: Int, row: Int, size: Int): Int {
        val direction = Vector((column + 0.5) / size - 0.5, 0.15 - (row + 0.5) / size * 0.8, 1.0)
        val colour: Vector = trace(Ray(Vector(0.1, 4.0, -11.0), direction.unit()), 5)
        return (0..2).fold(0) { packed, axis -> packed shl 8 or (sqrt(colour[axis].coerceIn(0.0, 1.0)) * 255).toInt() }
    }
}

fun pyramid(material: Material): Shape {
    val base: List<Vector> = listOf(-0.5 to -0.5, 0.5 to -0.5, 0.5 to 0.5, -0.5 to 0.5).map { (x, z) -> Vector(x, 0.0, z) }
    return BoundedGroup((base + base.first()).zipWithNext { a, b -> Triangle(a, b, Vector(0.0, 1.1, 0.0), material) })
}

fun main(): Unit = measured {
    val random = Random(5)
    val things: List<Shape> = List(64) { number ->
        val colour = Vector(random.nextDouble(), random.nextDouble(), random.nextDouble())
        val material: Material = when (random.nextInt(5)) {
            0 -> Glass(1.5)
            1, 2 -> Polished({ colour }, random.nextDouble(0.2, 0.8))
            else -> Matte { point -> colour * (0.5 + 0.4 * point.y) }
        }
        val place = Vector(number % 8 * 1.4 - 5, 0.0, number / 8 * 1.4 - 5)
        if (number % 3 == 0) Moved(pyramid(material), place) else Sphere(place + Vector(0.0, 0.5, 0.0), 0.48, material)
    }
    val tiles = Polished(Chequers({ grey(0.2) }, { grey(0.9) }), 0.2)
    val ground = Triangle(Vector(-40.0, 0.0, -20.0), Vector(40.0, 0.0, -20.0), Vector(0.0, 0.0, 40.0), tiles)
    val lamps: List<Lamp> = listOf(Lamp(Vector(-8.0, 9.0, -6.0), grey(0.7)), Lamp(Vector(7.0, 6.0, -2.0), Vector(0.5, 0.4, 0.2)))

    val size = 100
    val scene = Scene(Group(listOf(ground, hierarchy(things))), lamps)
    val picture: Array<IntArray> = Array(size) { row -> IntArray(size) { column -> scene.pixel(column, row, size) } }
    val plain = Scene(Group(things + ground), lamps)
    for (row in 0 until size step 9) {
        check((0 until size step 3).all { picture[row][it] == plain.pixel(it, row, size) }) { "the hierarchy changes row $row" }
    }
    val checksum = Checksum()
    picture.forEach { row -> row.forEach { checksum.add(it) } }
    add("${picture.flatMap { it.asList() }.toSet().size} colours, $checksum")
}
