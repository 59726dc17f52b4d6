;; A cloth of weights and springs, written with a new immutable vector for every step of arithmetic.
;; Springs pull both ways alike, so the weights' velocities must keep their sum.
(module
  (type $vector (struct (field $x f64) (field $y f64)))
  (type $weight (struct (field $place (mut (ref null $vector))) (field $velocity (mut (ref null $vector)))))
  (type $weights (array (mut (ref null $weight))))
  (type $spring (struct (field $from (ref null $weight)) (field $to (ref null $weight)) (field $length f64)
    (field $next (ref null $spring))))
  (import "bench" "start" (func $start))
  (import "bench" "end" (func $end))
  (memory (export "memory") 0)

  (global $side i32 (i32.const 24))
  (global $seed (mut i32) (i32.const 1))

  (func $random (param $bound i32) (result i32)
    (global.set $seed (i32.add (i32.mul (global.get $seed) (i32.const 1664525)) (i32.const 1013904223)))
    (i32.rem_u (i32.shr_u (global.get $seed) (i32.const 8)) (local.get $bound)))

  (func $plus (param $a (ref null $vector)) (param $b (ref null $vector)) (result (ref null $vector))
    (struct.new $vector
      (f64.add (struct.get $vector $x (local.get $a)) (struct.get $vector $x (local.get $b)))
      (f64.add (struct.get $vector $y (local.get $a)) (struct.get $vector $y (local.get $b)))))

  (func $minus (param $a (ref null $vector)) (param $b (ref null $vector)) (result (ref null $vector))
    (struct.new $vector
      (f64.sub (struct.get $vector $x (local.get $a)) (struct.get $vector $x (local.get $b)))
      (f64.sub (struct.get $vector $y (local.get $a)) (struct.get $vector $y (local.get $b)))))

  (func $times (param $a (ref null $vector)) (param $scale f64) (result (ref null $vector))
    (struct.new $vector
      (f64.mul (struct.get $vector $x (local.get $a)) (local.get $scale))
      (f64.mul (struct.get $vector $y (local.get $a)) (local.get $scale))))

  (func $length (param $a (ref null $vector)) (result f64)
    (f64.sqrt (f64.add
      (f64.mul (struct.get $vector $x (local.get $a)) (struct.get $vector $x (local.get $a)))
      (f64.mul (struct.get $vector $y (local.get $a)) (struct.get $vector $y (local.get $a))))))

  (func $hang (result (ref $weights))
    (local $weights (ref $weights)) (local $i i32)
    (local.set $weights (array.new_default $weights (i32.mul (global.get $side) (global.get $side))))
    (loop $weights
      (array.set $weights (local.get $weights) (local.get $i) (struct.new $weight
        (struct.new $vector
          (f64.convert_i32_u (i32.rem_u (local.get $i) (global.get $side)))
          (f64.convert_i32_u (i32.div_u (local.get $i) (global.get $side))))
        (call $times
          (struct.new $vector (f64.convert_i32_u (call $random (i32.const 100))) (f64.convert_i32_u (call $random (i32.const 100))))
          (f64.const 0.01))))
      (br_if $weights (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (array.len (local.get $weights)))))
    (local.get $weights))

  ;; Adds a spring at rest from each weight to the one `step` places on.
  (func $tie (param $springs (ref null $spring)) (param $weights (ref null $weights)) (param $step i32) (result (ref null $spring))
    (local $i i32) (local $from (ref null $weight)) (local $to (ref null $weight))
    (local.set $i (local.get $step))
    (loop $weights
      (local.set $from (array.get $weights (local.get $weights) (i32.sub (local.get $i) (local.get $step))))
      (local.set $to (array.get $weights (local.get $weights) (local.get $i)))
      (local.set $springs (struct.new $spring (local.get $from) (local.get $to)
        (call $length (call $minus (struct.get $weight $place (local.get $to)) (struct.get $weight $place (local.get $from))))
        (local.get $springs)))
      (br_if $weights (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (array.len (local.get $weights)))))
    (local.get $springs))

  (func $pull (param $spring (ref null $spring))
    (local $span (ref null $vector)) (local $impulse (ref null $vector))
    (loop $springs
      (local.set $span (call $minus
        (struct.get $weight $place (struct.get $spring $to (local.get $spring)))
        (struct.get $weight $place (struct.get $spring $from (local.get $spring)))))
      (local.set $impulse (call $times (local.get $span)
        (f64.sub (f64.const 1) (f64.div (struct.get $spring $length (local.get $spring)) (call $length (local.get $span))))))
      (struct.set $weight $velocity (struct.get $spring $from (local.get $spring))
        (call $plus (struct.get $weight $velocity (struct.get $spring $from (local.get $spring))) (local.get $impulse)))
      (struct.set $weight $velocity (struct.get $spring $to (local.get $spring))
        (call $minus (struct.get $weight $velocity (struct.get $spring $to (local.get $spring))) (local.get $impulse)))
      (br_if $springs (i32.eqz (ref.is_null (local.tee $spring (struct.get $spring $next (local.get $spring))))))))

  ;; Moves every weight, and returns the sum of their velocities.
  (func $drift (param $weights (ref null $weights)) (result (ref null $vector))
    (local $i i32) (local $weight (ref null $weight)) (local $sum (ref null $vector))
    (local.set $sum (struct.new_default $vector))
    (loop $weights
      (if (i32.lt_s (local.get $i) (array.len (local.get $weights))) (then
        (local.set $weight (array.get $weights (local.get $weights) (local.get $i)))
        (struct.set $weight $place (local.get $weight) (call $plus (struct.get $weight $place (local.get $weight))
          (call $times (struct.get $weight $velocity (local.get $weight)) (f64.const 0.05))))
        (local.set $sum (call $plus (local.get $sum) (struct.get $weight $velocity (local.get $weight))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $weights))))
    (local.get $sum))

  (func $run (result i32)
    (local $weights (ref $weights)) (local $springs (ref null $spring)) (local $momentum (ref null $vector)) (local $step i32)
    (local.set $weights (call $hang))
    (call $tie (ref.null $spring) (local.get $weights) (i32.const 1))
    (call $tie (local.get $weights) (global.get $side))
    (call $tie (local.get $weights) (i32.add (global.get $side) (i32.const 1)))
    (local.set $springs)
    (local.set $momentum (call $drift (local.get $weights)))
    (loop $steps
      (call $pull (local.get $springs))
      (call $require (f64.lt (call $length (call $minus (call $drift (local.get $weights)) (local.get $momentum))) (f64.const 1e-6)))
      (br_if $steps (i32.lt_u (local.tee $step (i32.add (local.get $step) (i32.const 1))) (i32.const 400))))
    (i32.wrap_i64 (i64.reinterpret_f64
      (call $length (struct.get $weight $place (array.get $weights (local.get $weights) (i32.const 300)))))))

  (func $require (param $holds i32)
    (if (i32.eqz (local.get $holds)) (then unreachable)))

  (func (export "_start")
    (call $start)
    (call $require (i32.eq (call $run) (i32.const 0xb0e0e848)))
    (call $end)))
