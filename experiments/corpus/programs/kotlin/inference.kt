// Hindley and Milner's type inference on generated programs. Those that it accepts are run, and must not go wrong.
import kotlin.random.Random

sealed interface Term {
    data class Number(val value: Int) : Term
    data class Name(val name: String) : Term
    data class Function(val parameter: String, val body: Term) : Term
    data class Apply(val function: Term, val argument: Term) : Term
    data class Let(val name: String, val value: Term, val body: Term) : Term
    data class If(val condition: Term, val yes: Term, val no: Term) : Term
}

fun call(name: String, vararg arguments: Term): Term = arguments.fold<Term, Term>(Term.Name(name), Term::Apply)

sealed class Type {
    class Unknown(var level: Int) : Type() {
        var solution: Type? = null
    }

    class Known(val name: String, val parts: List<Type> = emptyList()) : Type()

    fun resolved(): Type {
        if (this !is Unknown) return this
        return solution?.resolved()?.also { solution = it } ?: this
    }

    fun describe(names: MutableMap<Type, String> = mutableMapOf()): String = when (val type = resolved()) {
        is Unknown -> names.getOrPut(type) { "t${names.size}" }
        is Known -> if (type.parts.isEmpty()) type.name else type.parts.joinToString(", ", "${type.name}(", ")") { it.describe(names) }
    }
}

const val GENERIC: Int = Int.MAX_VALUE
val NUMBER: Type = Type.Known("number")
val TRUTH: Type = Type.Known("truth")

fun listType(item: Type): Type = Type.Known("list", listOf(item))
fun pairType(first: Type, second: Type): Type = Type.Known("pair", listOf(first, second))
fun functionType(vararg types: Type): Type = types.reduceRight { from, to -> Type.Known("function", listOf(from, to)) }

sealed class TypeError(message: String) : Exception(message) {
    class Mismatch(found: Type.Known, wanted: Type.Known) : TypeError("${found.name} for ${wanted.name}")
    class Infinite : TypeError("infinite type")
    class Within(name: String, val inner: TypeError) : TypeError("in $name")
}

/** Bindings that share their tails. */
class Scope<out T>(val name: String, val meaning: T, val outer: Scope<T>?)

tailrec fun <T> Scope<T>?.find(name: String): T {
    val scope: Scope<T> = checkNotNull(this) { "unbound $name" }
    return if (scope.name == name) scope.meaning else scope.outer.find(name)
}

class Checker {
    var unifications: Int = 0
        private set

    private fun unknowns(type: Type, visit: (Type.Unknown) -> Unit): Unit = when (val found = type.resolved()) {
        is Type.Unknown -> visit(found)
        is Type.Known -> found.parts.forEach { unknowns(it, visit) }
    }

    private fun unify(left: Type, right: Type) {
        unifications++
        val a: Type = left.resolved()
        val b: Type = right.resolved()
        when {
            a === b -> {}
            a is Type.Unknown -> {
                unknowns(b) { if (it === a) throw TypeError.Infinite() else it.level = minOf(it.level, a.level) }
                a.solution = b
            }
            b is Type.Unknown -> unify(b, a)
            a is Type.Known && b is Type.Known -> {
                if (a.name != b.name) throw TypeError.Mismatch(a, b)
                a.parts.zip(b.parts, ::unify)
            }
        }
    }

    private fun instance(type: Type, level: Int, fresh: MutableMap<Type, Type>): Type = when (val found = type.resolved()) {
        is Type.Unknown -> if (found.level == GENERIC) fresh.getOrPut(found) { Type.Unknown(level) } else found
        is Type.Known -> Type.Known(found.name, found.parts.map { instance(it, level, fresh) })
    }

    fun infer(term: Term, scope: Scope<Type>?, level: Int): Type = when (term) {
        is Term.Number -> NUMBER
        is Term.Name -> instance(scope.find(term.name), level, HashMap())
        is Term.Function -> Type.Unknown(level).let { functionType(it, infer(term.body, Scope(term.parameter, it, scope), level)) }
        is Term.Apply -> Type.Unknown(level).also { result ->
            unify(infer(term.function, scope, level), functionType(infer(term.argument, scope, level), result))
        }
        is Term.If -> {
            unify(infer(term.condition, scope, level), TRUTH)
            infer(term.yes, scope, level).also { unify(infer(term.no, scope, level), it) }
        }
        is Term.Let -> {
            val type: Type = try {
                infer(term.value, scope, level + 1)
            } catch (error: TypeError) {
                throw TypeError.Within(term.name, error)
            }
            unknowns(type) { if (it.level > level) it.level = GENERIC }
            infer(term.body, Scope(term.name, type, scope), level)
        }
    }
}

class Closure(val run: (Any) -> Any)

fun curried(body: (Any, Any) -> Any): Closure = Closure { first -> Closure { second -> body(first, second) } }

class Primitive(val name: String, val type: Type, val value: Any)

val PRIMITIVES: List<Primitive> = run {
    val (a, b) = List(2) { Type.Unknown(GENERIC) }
    listOf(
        Primitive("add", functionType(NUMBER, NUMBER, NUMBER), curried { x, y -> x as Int + y as Int }),
        Primitive("less", functionType(NUMBER, NUMBER, TRUTH), curried { x, y -> (x as Int) < (y as Int) }),
        Primitive("pair", functionType(a, b, pairType(a, b)), curried { x, y -> x to y }),
        Primitive("first", functionType(pairType(a, b), a), Closure { (it as Pair<*, *>).first!! }),
        Primitive("nil", listType(a), emptyList<Any>()),
        Primitive("cons", functionType(a, listType(a), listType(a)), curried { x, rest -> listOf(x) + rest as List<*> }),
        Primitive("sum", functionType(listType(NUMBER), NUMBER), Closure { list -> (list as List<*>).sumOf { it as Int } }),
        Primitive(
            "map",
            functionType(functionType(a, b), listType(a), listType(b)),
            curried { change, list -> (list as List<*>).map { (change as Closure).run.invoke(it!!) } },
        ),
    )
}

fun <T> primitives(meaning: (Primitive) -> T): Scope<T>? =
    PRIMITIVES.fold(null as Scope<T>?) { scope, primitive -> Scope(primitive.name, meaning(primitive), scope) }

fun evaluate(term: Term, scope: Scope<Any>?): Any = when (term) {
    is Term.Number -> term.value
    is Term.Name -> scope.find(term.name)
    is Term.Function -> Closure { evaluate(term.body, Scope(term.parameter, it, scope)) }
    is Term.Apply -> (evaluate(term.function, scope) as Closure).run.invoke(evaluate(term.argument, scope))
    is Term.Let -> evaluate(term.body, Scope(term.name, evaluate(term.value, scope), scope))
    is Term.If -> evaluate(if (evaluate(term.condition, scope) as Boolean) term.yes else term.no, scope)
}

/** Writes terms that give a number, but now and then slips. */
class Programmer(private val random: Random) {
    var hasSlipped: Boolean = false

    private fun slip(): Term {
        hasSlipped = true
        val selfApplied = Term.Function("x", call("x", Term.Name("x")))
        return listOf(Term.Name("nil"), Term.Name("add"), selfApplied, call("sum", Term.Number(0))).random(random)
    }

    private fun list(depth: Int, names: List<String>): Term = when (if (depth <= 0) 0 else random.nextInt(4)) {
        0 -> Term.Name("nil")
        1 -> call("map", Term.Function("e$depth", number(depth - 1, names + "e$depth")), list(depth - 1, names))
        else -> call("cons", number(depth - 1, names), list(depth - 1, names))
    }

    fun number(depth: Int, names: List<String>): Term {
        fun part(): Term = number(depth - 1, names)
        if (random.nextInt(150) == 0) return slip()
        return when (if (depth <= 0) 0 else random.nextInt(8)) {
            0 -> names.randomOrNull(random)?.let(Term::Name) ?: Term.Number(random.nextInt(100))
            1 -> Term.Let("v$depth", part(), number(depth - 1, names + "v$depth"))
            2 -> Term.If(call("less", part(), part()), part(), part())
            3 -> call("sum", list(depth - 1, names))
            4 -> {
                val twice = Term.Function("f", Term.Function("x", call("f", call("f", Term.Name("x")))))
                val step = Term.Function("n$depth", number(depth - 2, names + "n$depth"))
                val longer: Term = call("twice", call("cons", part()), Term.Name("nil"))
                Term.Let("twice", twice, call("twice", step, call("sum", longer)))
            }
            5 -> call("first", call("pair", part(), list(depth - 2, names)))
            else -> call("add", part(), Term.Number(random.nextInt(100)))
        }
    }
}

fun main(): Unit = measured {
    val programmer = Programmer(Random(6))
    val checker = Checker()
    val types: Scope<Type>? = primitives { it.type }
    val values: Scope<Any>? = primitives { it.value }
    val checksum = Checksum()
    val outcomes: List<String> = List(700) {
        programmer.hasSlipped = false
        val term: Term = programmer.number(7, emptyList())
        runCatching { checker.infer(term, types, 0).describe() }.fold(
            onSuccess = { type ->
                check(type == "number" || programmer.hasSlipped)
                if (type == "number") checksum.add(evaluate(term, values) as Int)
                type
            },
            onFailure = { error ->
                check(programmer.hasSlipped) { "a sound program is refused: $error" }
                generateSequence(error as TypeError) { (it as? TypeError.Within)?.inner }.last().message.orEmpty()
            },
        )
    }
    outcomes.groupingBy { it }.eachCount().toList().sortedBy { it.first }.forEach { (outcome, count) -> add("$outcome: $count") }
    add("${checker.unifications} unifications, $checksum")
}
