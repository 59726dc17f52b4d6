;; The callee of the second module: another instance, with another memory.
(module $library
  (tag $e (export "e") (param i32))
  (memory 1) (data (i32.const 0) "\01")
  ;; Each frame fills the registers that calls preserve.
  (func $deep (export "deep") (param $n i32) (result i32) (local $a i32) (local $b i32) (local $c i32) (local $d i32)
    (local $f i32) (local $g i32)
    (if (i32.eqz (local.get $n)) (then (throw $e (i32.load8_u (i32.const 0)))))
    (local.set $a (i32.load offset=4 (local.get $n))) (local.set $b (i32.load offset=8 (local.get $n)))
    (local.set $c (i32.load offset=12 (local.get $n))) (local.set $d (i32.load offset=16 (local.get $n)))
    (local.set $f (i32.load offset=20 (local.get $n))) (local.set $g (i32.load offset=24 (local.get $n)))
    (call $deep (i32.sub (local.get $n) (i32.const 1)))
    (i32.mul (local.get $a)) (i32.add (local.get $b)) (i32.mul (local.get $c)) (i32.add (local.get $d))
    (i32.mul (local.get $f)) (i32.add (local.get $g))))
(register "library" $library)

(module
  (import "library" "e" (tag $e (param i32)))
  (import "library" "deep" (func $deep (param i32) (result i32)))
  ;; The same type, and another tag.
  (tag $other (param i32))
  (tag $wide (param i32 v128 f32 i64 f64 funcref))
  (memory 1) (data (i32.const 0) "\02")
  (global $g (mut i32) (i32.const 0))
  (elem declare func $maybe)

  (func $through (param i32) (result i32) (i32.add (call $deep (local.get 0)) (call $through (i32.const 0))))
  (func $relay (param i32) (result i32)
    (if (i32.lt_s (local.get 0) (i32.const 0)) (then (return_call $relay (i32.const 3))))
    (return_call $deep (local.get 0)))
  ;; More values than there are registers to preserve them, and then this instance's memory.
  (func (export "registers") (param $a i64) (param $b i64) (param $c i64) (param $d i64) (param $e i64) (param $f i64)
    (param $g i64) (param $h f64) (param $way i32) (result i32 i64 i64 i64 i64 i64 i64 i64 f64 i32)
    (block $caught (result i32)
      (try_table (result i32) (catch $e $caught)
        (block (block (block (br_table 0 1 2 (local.get $way)))
          (drop (call $deep (i32.const 5))))
          (drop (call $through (i32.const 5))))
        (call $relay (i32.const -1))))
    (local.get $a) (local.get $b) (local.get $c) (local.get $d) (local.get $e) (local.get $f) (local.get $g)
    (local.get $h) (i32.load8_u (i32.const 0)))

  (func (export "identity") (result i32)
    (try (result i32) (do (call $deep (i32.const 0))) (catch $other (i32.add (i32.const 10))) (catch $e)))

  ;; Throws its argument if that is odd. It is too large to be inlined outside a loop.
  (func $maybe (param i32) (result i32)
    (if (i32.and (local.get 0) (i32.const 1)) (then (throw $other (local.get 0))))
    (local.get 0))

  ;; The handler sees the locals and the memory of the call that threw, and no store before a call is dead.
  (func (export "state") (param $a i32) (param $b i32) (result i32 i32 i32) (local $stage i32)
    (try
      (do
        (local.set $stage (i32.const 1)) (global.set $g (i32.const 1)) (i32.store (i32.const 8) (i32.const 1))
        (local.set $stage (call $maybe (local.get $a)))
        (global.set $g (i32.const 2)) (i32.store (i32.const 8) (i32.const 2))
        (local.set $stage (call $maybe (local.get $b)))
        (global.set $g (i32.const 3)) (i32.store (i32.const 8) (i32.const 3)))
      (catch_all))
    (local.get $stage) (global.get $g) (i32.load (i32.const 8)))

  (func (export "swallowed") (try (do (drop (call $deep (i32.const 1)))) (catch_all)))

  ;; In a loop `$maybe` is inlined, and its throw is a jump. The handler continues the loop, or leaves it.
  (func (export "continue") (param $n i32) (result i32) (local $sum i32)
    (i32.const 0)
    (loop $again (param i32)
      (local.set $sum (i32.add (local.get $sum)))
      (if (local.get $n) (then
        (try_table (catch $other $again)
          (drop (call $maybe (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
        (br $again (i32.const 100)))))
    (local.get $sum))
  ;; The load makes this loop one that is peeled.
  (func (export "leave") (param $n i32) (param $p i32) (result i32 i32)
    (block $out (result i32)
      (try_table (catch $other $out)
        (loop
          (local.set $n (i32.shr_u (local.get $n) (i32.load8_u (local.get $p))))
          (br_if 0 (call $maybe (local.get $n)))))
      (i32.const -1))
    (local.get $n))

  ;; Callees that are inlined: with a call, with a tail call, and with a handler of their own.
  (func $forward (param i32) (result i32) (call $maybe (local.get 0)))
  (func $forward_last (param i32) (result i32) (return_call $maybe (local.get 0)))
  (func $shielded (param i32) (result i32) (try (result i32) (do (call $maybe (local.get 0))) (catch_all (i32.const 0))))
  (func (export "inlined") (param i32 i32 i32) (result i32)
    (try (result i32)
      (do (i32.add (call $shielded (local.get 0)) (i32.add (call $forward (local.get 1)) (call $forward_last (local.get 2)))))
      (catch $other (i32.mul (i32.const -1)))))
  ;; A tail call has left the handler behind, inlined or not.
  (func (export "tail") (param i32) (result i32)
    (try (result i32) (do (return_call $forward (local.get 0))) (catch_all (i32.const 0))))

  (func $wide
    (throw $wide (i32.const -1) (v128.const i64x2 3 4) (f32.const -nan:0x1) (i64.const -2) (f64.const 0.25) (ref.func $maybe)))
  (func (export "payload") (result i32 v128 f32 i64 f64 funcref) (try_table (catch $wide 0) (call $wide)) unreachable)

  (func (export "delegate") (param i32) (result i32)
    (try $outer (result i32)
      (do (try (result i32)
        (do (if (result i32) (try (result i32) (do (call $maybe (local.get 0))) (delegate $outer))
          (then (call $deep (i32.const 0))) (else (i32.const 7))))
        (catch $other) (catch_all (rethrow 0))))
      (catch $other (i32.add (i32.const 100))) (catch_all (i32.const 200))))

  (func $endless (call $endless))
  (func (export "overflow") (try (do (call $endless)) (catch_all)))
  (func (export "trap") (try (do (drop (call $deep (i32.const 70000)))) (catch_all)))
  (func (export "null") (try (do (throw_ref (ref.null exn))) (catch_all))))

(assert_return
  (invoke "registers" (i64.const 11) (i64.const 12) (i64.const 13) (i64.const 14) (i64.const 15) (i64.const 16)
    (i64.const 17) (f64.const 18) (i32.const 0))
  (i32.const 1) (i64.const 11) (i64.const 12) (i64.const 13) (i64.const 14) (i64.const 15) (i64.const 16) (i64.const 17)
  (f64.const 18) (i32.const 2))
(assert_return
  (invoke "registers" (i64.const 11) (i64.const 12) (i64.const 13) (i64.const 14) (i64.const 15) (i64.const 16)
    (i64.const 17) (f64.const 18) (i32.const 1))
  (i32.const 1) (i64.const 11) (i64.const 12) (i64.const 13) (i64.const 14) (i64.const 15) (i64.const 16) (i64.const 17)
  (f64.const 18) (i32.const 2))
(assert_return
  (invoke "registers" (i64.const 11) (i64.const 12) (i64.const 13) (i64.const 14) (i64.const 15) (i64.const 16)
    (i64.const 17) (f64.const 18) (i32.const 2))
  (i32.const 1) (i64.const 11) (i64.const 12) (i64.const 13) (i64.const 14) (i64.const 15) (i64.const 16) (i64.const 17)
  (f64.const 18) (i32.const 2))
(assert_return (invoke "identity") (i32.const 1))
(assert_return (invoke "state" (i32.const 5) (i32.const 6)) (i32.const 1) (i32.const 1) (i32.const 1))
(assert_return (invoke "state" (i32.const 4) (i32.const 7)) (i32.const 4) (i32.const 2) (i32.const 2))
(assert_return (invoke "state" (i32.const 4) (i32.const 6)) (i32.const 6) (i32.const 3) (i32.const 3))
(assert_return (invoke "swallowed"))
(assert_return (invoke "continue" (i32.const 6)) (i32.const 309))
(assert_return (invoke "leave" (i32.const 12) (i32.const 0)) (i32.const 3) (i32.const 3))
(assert_return (invoke "leave" (i32.const 320) (i32.const 0)) (i32.const 5) (i32.const 5))
(assert_return (invoke "leave" (i32.const 32) (i32.const 0)) (i32.const -1) (i32.const 0))
(assert_return (invoke "inlined" (i32.const 1) (i32.const 2) (i32.const 4)) (i32.const 6))
(assert_return (invoke "inlined" (i32.const 2) (i32.const 3) (i32.const 4)) (i32.const -3))
(assert_return (invoke "inlined" (i32.const 2) (i32.const 4) (i32.const 5)) (i32.const -5))
(assert_exception (invoke "tail" (i32.const 1)))
(assert_return (invoke "payload")
  (i32.const -1) (v128.const i64x2 3 4) (f32.const -nan:0x1) (i64.const -2) (f64.const 0.25) (ref.func))
(assert_return (invoke "delegate" (i32.const 0)) (i32.const 7))
(assert_return (invoke "delegate" (i32.const 1)) (i32.const 101))
(assert_return (invoke "delegate" (i32.const 2)) (i32.const 200))
(assert_exhaustion (invoke "overflow") "call stack exhausted")
(assert_trap (invoke "trap") "out of bounds memory access")
(assert_trap (invoke "null") "null")
(assert_exception (module (tag) (func (throw 0)) (start 0)))
