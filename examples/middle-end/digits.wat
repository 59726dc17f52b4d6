;; Sums the decimal digits of the numbers below 100,000, with each kind of control flow, and traps if the sum is wrong.
(module
  (func $digits (export "digits") (param $n i32) (result i32) (local $sum i32)
    (block $done
      (loop $next
        (br_if $done (i32.eqz (local.get $n)))
        (block $skip
          (block $add (br_table $skip $add (i32.rem_s (local.get $n) (i32.const 10))))
          (local.set $sum (i32.add (local.get $sum) (i32.rem_s (local.get $n) (i32.const 10)))))
        (local.set $n (i32.div_s (local.get $n) (i32.const 10)))
        (br $next)))
    (local.get $sum))
  (func (export "_start") (local $n i32) (local $total i32)
    (loop $next
      (local.set $total (i32.add (local.get $total) (call $digits (local.get $n))))
      (br_if $next (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 100000))))
    (if (i32.ne (local.get $total) (i32.const 2250000)) (then unreachable))))
