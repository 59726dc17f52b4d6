;; What the optimisations that `optimisations/cases` shows in the text of the IRs must compute.

;; Algebra
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (i32.sub (i32.add (local.get $a) (local.get $b)) (i32.xor (local.get $b) (i32.const 0)))))
(assert_return (invoke "f" (i32.const 3) (i32.const 4)) (i32.const 3))

;; Constant branch
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (if (result i32) (i32.const 0) (then (i32.mul (local.get $a) (local.get $b))) (else (i32.add (local.get $a) (local.get $b))))))
(assert_return (invoke "f" (i32.const 3) (i32.const 4)) (i32.const 7))

;; Constant folding
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (i32.add (local.get $a) (i32.mul (i32.const 3) (i32.const 7)))))
(assert_return (invoke "f" (i32.const 1) (i32.const 0)) (i32.const 22))

;; Dead branch
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (drop (i32.clz (if (result i32) (local.get $b) (then (i32.mul (local.get $a) (local.get $b))) (else (i32.sub (local.get $a) (local.get $b))))))
    (local.get $a)))
(assert_return (invoke "f" (i32.const 3) (i32.const 2)) (i32.const 3))

;; Dead global store
(module
  (global $g (export "g") (mut i32) (i32.const 5))
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (global.set $g (local.get $a))
    (global.set $g (local.get $b))
    (global.get $g)))
(assert_return (invoke "f" (i32.const 8) (i32.const 3)) (i32.const 3))

;; Dead phi cycle
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (loop $again
      (local.set $b (i32.mul (local.get $b) (local.get $b)))
      (br_if $again (local.tee $a (i32.sub (local.get $a) (i32.const 1)))))
    (local.get $a)))
(assert_return (invoke "f" (i32.const 3) (i32.const 2)) (i32.const 0))

;; Dead store
(module
  (memory 1)
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (i32.store (local.get $a) (i32.const 1))
    (i32.store (local.get $a) (local.get $b))
    (i32.const 0)))
(assert_return (invoke "f" (i32.const 8) (i32.const 3)) (i32.const 0))

;; Division by constant
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (i32.div_u (local.get $a) (i32.const 7))))
(assert_return (invoke "f" (i32.const 100) (i32.const 0)) (i32.const 14))
(assert_return (invoke "f" (i32.const -1) (i32.const 0)) (i32.const 613566756))

;; Equal phis
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (local $x i32) (local $s i32)
    (if (local.get $a)
      (then (local.set $x (local.get $a)) (local.set $s (local.get $a)))
      (else (local.set $x (local.get $b)) (local.set $s (local.get $b))))
    (i32.mul (local.get $x) (local.get $s))))
(assert_return (invoke "f" (i32.const 3) (i32.const 4)) (i32.const 9))
(assert_return (invoke "f" (i32.const 0) (i32.const 4)) (i32.const 16))

;; Global forwarding
(module
  (memory 1)
  (global $g (export "g") (mut i32) (i32.const 5))
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (global.set $g (local.get $b))
    (i32.store (local.get $a) (local.get $a))
    (global.get $g)))
(assert_return (invoke "f" (i32.const 8) (i32.const 3)) (i32.const 3))

;; Implied comparison
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (if (i32.ge_s (local.get $a) (i32.const 0))
      (then (if (i32.lt_s (local.get $a) (local.get $b))
        (then (if (i32.ge_u (local.get $a) (local.get $b)) (then unreachable)) (return (local.get $a))))))
    (i32.const 0)))
(assert_return (invoke "f" (i32.const 1) (i32.const 2)) (i32.const 1))
(assert_return (invoke "f" (i32.const -1) (i32.const 2)) (i32.const 0))

;; Known condition
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (if (i32.lt_s (local.get $a) (local.get $b))
      (then (return (if (result i32) (i32.lt_s (local.get $a) (local.get $b)) (then (local.get $a)) (else (i32.mul (local.get $a) (local.get $b)))))))
    (i32.const 0)))
(assert_return (invoke "f" (i32.const 1) (i32.const 2)) (i32.const 1))
(assert_return (invoke "f" (i32.const 2) (i32.const 1)) (i32.const 0))

;; Load after aliasing store
(module
  (memory 1)
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (local $x i32)
    (local.set $x (i32.load (local.get $a)))
    (if (local.get $b) (then (i32.store (local.get $b) (i32.const 7))))
    (i32.add (local.get $x) (i32.load (local.get $a)))))
(assert_return (invoke "f" (i32.const 8) (i32.const 16)) (i32.const 0))
(assert_return (invoke "f" (i32.const 8) (i32.const 8)) (i32.const 7))

;; Load reuse
(module
  (memory 1)
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (local $x i32)
    (local.set $x (i32.load (local.get $a)))
    (if (local.get $b) (then (i32.store offset=4 (local.get $a) (local.get $b))))
    (loop $again (br_if $again (local.tee $b (i32.shr_u (local.get $b) (i32.const 1)))))
    (i32.add (local.get $x) (i32.load (local.get $a)))))
(assert_return (invoke "f" (i32.const 8) (i32.const 3)) (i32.const 0))

;; Lowering
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (i32.div_s (local.get $a) (local.get $b))))
(assert_return (invoke "f" (i32.const 7) (i32.const -2)) (i32.const -3))
(assert_return (invoke "f" (i32.const 7) (i32.const -1)) (i32.const -7))

;; Optimistic constant
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (local $x i32)
    (local.set $x (i32.const 1))
    (loop $again
      (if (i32.ne (local.get $x) (i32.const 1)) (then (local.set $x (i32.mul (local.get $x) (local.get $a)))))
      (br_if $again (local.tee $a (i32.sub (local.get $a) (i32.const 1)))))
    (i32.mul (local.get $b) (local.get $x))))
(assert_return (invoke "f" (i32.const 5) (i32.const 9)) (i32.const 9))

;; Range from branch
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (if (i32.lt_u (local.get $a) (i32.const 10))
      (then (if (i32.lt_s (local.get $a) (i32.const 100)) (then (return (i32.and (local.get $a) (i32.const 255)))))))
    (local.get $b)))
(assert_return (invoke "f" (i32.const 7) (i32.const 1)) (i32.const 7))
(assert_return (invoke "f" (i32.const 50) (i32.const 1)) (i32.const 1))

;; Range of divisor
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (i32.div_s (local.get $a) (i32.add (i32.and (local.get $b) (i32.const 15)) (i32.const 1)))))
(assert_return (invoke "f" (i32.const -9) (i32.const 2)) (i32.const -3))

;; Range through loop
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (local $i i32)
    (block $done
      (loop $again
        (br_if $done (i32.ge_s (local.get $i) (local.get $a)))
        (if (i32.lt_s (local.get $i) (i32.const 0)) (then unreachable))
        (local.set $b (i32.add (local.get $b) (local.get $i)))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $again)))
    (local.get $b)))
(assert_return (invoke "f" (i32.const 4) (i32.const 0)) (i32.const 6))

;; Reassociation
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (i32.add (i32.add (i32.add (local.get $a) (i32.const 3)) (i32.const 4)) (i32.const 5))))
(assert_return (invoke "f" (i32.const 1) (i32.const 0)) (i32.const 13))

;; Redundant guard
(module
  (func (export "f") (param $a i32) (param $b i32) (param $c i32) (result i32)
    (i32.add (i32.div_u (local.get $a) (local.get $b)) (i32.div_u (local.get $c) (local.get $b)))))
(assert_return (invoke "f" (i32.const 12) (i32.const 4) (i32.const 8)) (i32.const 5))

;; Store before trap
(module
  (global $g (export "g") (mut i32) (i32.const 5))
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (global.set $g (local.get $a))
    (global.set $g (i32.div_u (local.get $a) (local.get $b)))
    (global.get $g)))
(assert_return (invoke "f" (i32.const 8) (i32.const 2)) (i32.const 4))

;; Store forwarding
(module
  (memory 1)
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (i32.store8 (local.get $a) (local.get $b))
    (i32.load8_s (local.get $a))))
(assert_return (invoke "f" (i32.const 8) (i32.const 384)) (i32.const -128))

;; Strength reduction
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (i32.mul (local.get $a) (i32.const 16))))
(assert_return (invoke "f" (i32.const 3) (i32.const 0)) (i32.const 48))

;; Value numbering
(module
  (func (export "f") (param $a i32) (param $b i32) (result i32)
    (local $x i32)
    (local.set $x (i32.mul (local.get $a) (local.get $b)))
    (if (result i32) (local.get $x) (then (i32.add (local.get $x) (i32.mul (local.get $b) (local.get $a)))) (else (i32.const 0)))))
(assert_return (invoke "f" (i32.const 3) (i32.const 4)) (i32.const 24))
(assert_return (invoke "f" (i32.const 0) (i32.const 4)) (i32.const 0))
