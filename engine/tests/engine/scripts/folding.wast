;; What the frontend leaves out must change nothing.
(module
  (type $box (struct (field (mut i32))))

  ;; A check in one arm says nothing after the merge, and a check before the branch does.
  (func (export "checked in one arm") (param $takes i32) (result i32)
    (local $box (ref null $box))
    (if (i32.eq (local.get $takes) (i32.const 1)) (then (local.set $box (struct.new $box (i32.const 5)))))
    (if (local.get $takes) (then (drop (struct.get $box 0 (local.get $box)))))
    (drop (ref.as_non_null (local.get $box)))
    (i32.const 1))

  ;; Jumps that cross: the second label is reached from before and from after the assignment.
  (func (export "crossing") (param $way i32) (result i32)
    (local $x i32)
    (local.set $x (i32.const 10))
    (block $second
      (block $first
        (br_if $first (i32.eq (local.get $way) (i32.const 0)))
        (local.set $x (i32.const 20))
        (br_if $second (i32.eq (local.get $way) (i32.const 1)))
        (local.set $x (i32.const 30)))
      (local.set $x (i32.add (local.get $x) (i32.const 1))))
    (local.get $x))

  ;; Each copy of a callee starts with its locals at zero: in a row, in a loop, and when an IR inlines it.
  (type $step (func (param i32) (result i32)))
  (func $step (type $step) (local $sum i32)
    (if (local.get 0) (then (local.set $sum (i32.const 3))))
    (local.get $sum))
  (global $step (ref $step) (ref.func $step))
  (func (export "fresh locals") (param $n i32) (result i32)
    (local $total i32)
    (local.set $total (i32.add (call $step (local.get $n)) (call $step (i32.eqz (local.get $n)))))
    (loop $again
      (local.set $total (i32.add (local.get $total) (call $step (i32.and (local.get $n) (i32.const 1)))))
      (local.set $total (i32.add (local.get $total)
        (call_ref $step (i32.and (local.get $n) (i32.const 2)) (global.get $step))))
      (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $total))

  ;; A constructor that makes its object unless it is given one.
  (func $construct (param $this (ref null $box)) (param $value i32) (result (ref null $box))
    (if (ref.is_null (local.get $this)) (then (local.set $this (struct.new_default $box))))
    (struct.set $box 0 (local.get $this) (i32.add (struct.get $box 0 (local.get $this)) (local.get $value)))
    (local.get $this))
  (func (export "construct") (param i32) (result i32)
    (loop (result i32)
      (struct.get $box 0 (call $construct (call $construct (ref.null $box) (local.get 0)) (i32.const 100)))))

  ;; A short circuit as a value, as a back edge, and under a branch that carries a value.
  (func (export "or") (param i32 i32) (result i32)
    (if (result i32) (local.get 0) (then (i32.const 1)) (else (local.get 1))))
  (func (export "and") (param i32 i32) (result i32)
    (if (result i32) (local.get 0) (then (local.get 1)) (else (i32.const 0))))
  (func (export "while either") (param $a i32) (param $b i32) (result i32)
    (local $i i32)
    (loop $again
      (local.set $i (i32.add (local.get $i) (i32.const 1)))
      (br_if $again (if (result i32) (i32.lt_s (local.get $i) (local.get $a))
        (then (i32.const 1)) (else (i32.lt_s (local.get $i) (local.get $b))))))
    (local.get $i))
  (func (export "while both") (param $a i32) (param $b i32) (result i32)
    (local $i i32)
    (loop $again
      (local.set $i (i32.add (local.get $i) (i32.const 1)))
      (br_if $again (if (result i32) (i32.lt_s (local.get $i) (local.get $a))
        (then (i32.lt_s (local.get $i) (local.get $b))) (else (i32.const 0)))))
    (local.get $i))
  (func (export "unless both or") (param i32 i32 i32) (result i32)
    (block $out (result i32)
      (drop (br_if $out (i32.const 8) (i32.eqz
        (if (result i32) (if (result i32) (local.get 0) (then (local.get 1)) (else (i32.const 0)))
          (then (i32.const 1)) (else (local.get 2))))))
      (i32.const 9))))

(assert_return (invoke "checked in one arm" (i32.const 1)) (i32.const 1))
(assert_trap (invoke "checked in one arm" (i32.const 0)) "null reference")
(assert_trap (invoke "checked in one arm" (i32.const 2)) "null structure reference")
(assert_return (invoke "crossing" (i32.const 0)) (i32.const 11))
(assert_return (invoke "crossing" (i32.const 1)) (i32.const 20))
(assert_return (invoke "crossing" (i32.const 2)) (i32.const 31))
(assert_return (invoke "fresh locals" (i32.const 5)) (i32.const 18))
(assert_return (invoke "construct" (i32.const 7)) (i32.const 107))
(assert_return (invoke "or" (i32.const 4) (i32.const 0)) (i32.const 1))
(assert_return (invoke "or" (i32.const 0) (i32.const 6)) (i32.const 6))
(assert_return (invoke "and" (i32.const 0) (i32.const 6)) (i32.const 0))
(assert_return (invoke "and" (i32.const 4) (i32.const 6)) (i32.const 6))
(assert_return (invoke "while either" (i32.const 3) (i32.const 5)) (i32.const 5))
(assert_return (invoke "while either" (i32.const 5) (i32.const 3)) (i32.const 5))
(assert_return (invoke "while both" (i32.const 3) (i32.const 5)) (i32.const 3))
(assert_return (invoke "while both" (i32.const 5) (i32.const 3)) (i32.const 3))
(assert_return (invoke "unless both or" (i32.const 0) (i32.const 1) (i32.const 0)) (i32.const 8))
(assert_return (invoke "unless both or" (i32.const 1) (i32.const 0) (i32.const 0)) (i32.const 8))
(assert_return (invoke "unless both or" (i32.const 1) (i32.const 1) (i32.const 0)) (i32.const 9))
(assert_return (invoke "unless both or" (i32.const 0) (i32.const 0) (i32.const 1)) (i32.const 9))
