;; Differentiates polynomials, which are trees of objects with tables of methods, as a compiler of classes lays them out.
;; Each derivative must agree with the slope that dual numbers give. All arithmetic is modulo 2^32.
(module
  (rec
    (type $term (sub (struct (field $methods (ref $methods)))))
    (type $methods (struct (field $evaluate (ref $evaluate)) (field $derive (ref $derive))))
    (type $evaluate (func (param (ref null $term) (ref null $dual)) (result (ref null $dual))))
    (type $derive (func (param (ref null $term)) (result (ref null $term))))
    (type $dual (struct (field $value i32) (field $slope i32)))
    (type $number (sub final $term (struct (field (ref $methods)) (field $value i32))))
    (type $pair (sub $term (struct (field (ref $methods)) (field $left (ref null $term)) (field $right (ref null $term)))))
    (type $sum (sub final $pair (struct (field (ref $methods)) (field (ref null $term)) (field (ref null $term)))))
    (type $product (sub final $pair (struct (field (ref $methods)) (field (ref null $term)) (field (ref null $term))))))
  (import "bench" "start" (func $start))
  (import "bench" "end" (func $end))
  (memory (export "memory") 0)

  (global $number_methods (ref $methods) (struct.new $methods (ref.func $evaluate_number) (ref.func $derive_number)))
  (global $sum_methods (ref $methods) (struct.new $methods (ref.func $evaluate_sum) (ref.func $derive_sum)))
  (global $product_methods (ref $methods) (struct.new $methods (ref.func $evaluate_product) (ref.func $derive_product)))
  (global $x (ref $term) (struct.new $term (struct.new $methods (ref.func $evaluate_x) (ref.func $derive_x))))
  (global $seed (mut i32) (i32.const 1))

  (func $random (param $bound i32) (result i32)
    (global.set $seed (i32.add (i32.mul (global.get $seed) (i32.const 1664525)) (i32.const 1013904223)))
    (i32.rem_u (i32.shr_u (global.get $seed) (i32.const 8)) (local.get $bound)))

  (func $evaluate (type $evaluate)
    (call_ref $evaluate (local.get 0) (local.get 1) (struct.get $methods $evaluate (struct.get $term $methods (local.get 0)))))

  (func $derive (type $derive)
    (call_ref $derive (local.get 0) (struct.get $methods $derive (struct.get $term $methods (local.get 0)))))

  (func $number (param $value i32) (result (ref $term))
    (struct.new $number (global.get $number_methods) (local.get $value)))

  (func $value (param $term (ref null $term)) (result i32)
    (struct.get $number $value (ref.cast (ref $number) (local.get $term))))

  (func $left (param $term (ref null $term)) (result (ref null $term))
    (struct.get $pair $left (ref.cast (ref $pair) (local.get $term))))

  (func $right (param $term (ref null $term)) (result (ref null $term))
    (struct.get $pair $right (ref.cast (ref $pair) (local.get $term))))

  ;; These two put a number on the left, and fold what they can.
  (func $add (param $a (ref null $term)) (param $b (ref null $term)) (result (ref null $term))
    (if (ref.test (ref $number) (local.get $b)) (then (local.get $a) (local.get $b) (local.set $a) (local.set $b)))
    (if (ref.test (ref $number) (local.get $a)) (then
      (if (i32.eqz (call $value (local.get $a))) (then (return (local.get $b))))
      (if (ref.test (ref $number) (local.get $b)) (then
        (return (call $number (i32.add (call $value (local.get $a)) (call $value (local.get $b)))))))))
    (if (ref.eq (local.get $a) (local.get $b)) (then (return (call $multiply (call $number (i32.const 2)) (local.get $a)))))
    (struct.new $sum (global.get $sum_methods) (local.get $a) (local.get $b)))

  (func $multiply (param $a (ref null $term)) (param $b (ref null $term)) (result (ref null $term))
    (local $factor i32)
    (if (ref.test (ref $number) (local.get $b)) (then (local.get $a) (local.get $b) (local.set $a) (local.set $b)))
    (block $general (result (ref null $term))
      (local.set $factor (struct.get $number $value (br_on_cast_fail $general (ref null $term) (ref $number) (local.get $a))))
      (if (i32.eqz (local.get $factor)) (then (return (local.get $a))))
      (if (i32.eq (local.get $factor) (i32.const 1)) (then (return (local.get $b))))
      (if (ref.test (ref $number) (local.get $b)) (then
        (return (call $number (i32.mul (local.get $factor) (call $value (local.get $b)))))))
      (if (ref.test (ref $product) (local.get $b)) (then
        (if (ref.test (ref $number) (call $left (local.get $b))) (then
          (return (call $multiply (call $multiply (local.get $a) (call $left (local.get $b))) (call $right (local.get $b))))))))
      (local.get $a))
    (local.set $a)
    (struct.new $product (global.get $product_methods) (local.get $a) (local.get $b)))

  (func $evaluate_x (type $evaluate)
    (local.get 1))

  (func $evaluate_number (type $evaluate)
    (struct.new $dual (call $value (local.get 0)) (i32.const 0)))

  (func $evaluate_sum (type $evaluate)
    (local $a (ref null $dual)) (local $b (ref null $dual))
    (local.set $a (call $evaluate (call $left (local.get 0)) (local.get 1)))
    (local.set $b (call $evaluate (call $right (local.get 0)) (local.get 1)))
    (struct.new $dual
      (i32.add (struct.get $dual $value (local.get $a)) (struct.get $dual $value (local.get $b)))
      (i32.add (struct.get $dual $slope (local.get $a)) (struct.get $dual $slope (local.get $b)))))

  (func $evaluate_product (type $evaluate)
    (local $a (ref null $dual)) (local $b (ref null $dual))
    (local.set $a (call $evaluate (call $left (local.get 0)) (local.get 1)))
    (local.set $b (call $evaluate (call $right (local.get 0)) (local.get 1)))
    (struct.new $dual
      (i32.mul (struct.get $dual $value (local.get $a)) (struct.get $dual $value (local.get $b)))
      (i32.add
        (i32.mul (struct.get $dual $slope (local.get $a)) (struct.get $dual $value (local.get $b)))
        (i32.mul (struct.get $dual $value (local.get $a)) (struct.get $dual $slope (local.get $b))))))

  (func $derive_x (type $derive)
    (call $number (i32.const 1)))

  (func $derive_number (type $derive)
    (call $number (i32.const 0)))

  (func $derive_sum (type $derive)
    (call $add (call $derive (call $left (local.get 0))) (call $derive (call $right (local.get 0)))))

  (func $derive_product (type $derive)
    (call $add
      (call $multiply (call $derive (call $left (local.get 0))) (call $right (local.get 0)))
      (call $multiply (call $left (local.get 0)) (call $derive (call $right (local.get 0))))))

  (func $polynomial (param $depth i32) (result (ref null $term))
    (if (i32.eqz (local.get $depth)) (then
      (return (if (result (ref $term)) (call $random (i32.const 3))
        (then (global.get $x))
        (else (call $number (call $random (i32.const 9))))))))
    (call $polynomial (local.tee $depth (i32.sub (local.get $depth) (i32.const 1))))
    (call $polynomial (local.get $depth))
    (if (param (ref null $term) (ref null $term)) (result (ref null $term)) (call $random (i32.const 3))
      (then (call $add))
      (else (call $multiply))))

  (func $run (result i32)
    (local $round i32) (local $order i32) (local $checksum i32)
    (local $term (ref null $term)) (local $point (ref $dual)) (local $result (ref null $dual))
    (loop $polynomials
      (local.set $term (call $polynomial (i32.const 7)))
      (local.set $point (struct.new $dual (call $random (i32.const 1000)) (i32.const 1)))
      (local.set $result (call $evaluate (local.get $term) (local.get $point)))
      (local.set $order (i32.const 3))
      (loop $derivatives
        (local.set $term (call $derive (local.get $term)))
        (call $require (i32.eq
          (struct.get $dual $slope (local.get $result))
          (struct.get $dual $value (local.tee $result (call $evaluate (local.get $term) (local.get $point))))))
        (br_if $derivatives (local.tee $order (i32.sub (local.get $order) (i32.const 1)))))
      (local.set $checksum (i32.add (i32.rotl (local.get $checksum) (i32.const 5)) (struct.get $dual $slope (local.get $result))))
      (br_if $polynomials (i32.lt_u (local.tee $round (i32.add (local.get $round) (i32.const 1))) (i32.const 400))))
    (local.get $checksum))

  (func $require (param $holds i32)
    (if (i32.eqz (local.get $holds)) (then unreachable)))

  (func (export "_start")
    (call $start)
    (call $require (i32.eq (call $run) (i32.const 0xd43d9aa1)))
    (call $end)))
