;; Counts the numbers below a million that share no bit with a mask, and traps if the count is wrong.
(module
  (func $count (export "count") (param $n i32) (param $mask i32) (result i32) (local $found i32)
    (loop $next
      (local.set $n (i32.sub (local.get $n) (i32.const 1)))
      (local.set $found
        (i32.add (local.get $found) (i32.eqz (i32.popcnt (i32.and (local.get $n) (local.get $mask))))))
      (br_if $next (local.get $n)))
    (local.get $found))
  (func (export "_start")
    (if (i32.ne (call $count (i32.const 1000000) (i32.const 7)) (i32.const 125000)) (then unreachable))))
