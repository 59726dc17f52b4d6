;; Counts down by tail calls, and throws at zero.
(tag $done (param i32))
(func $count (param $n i32) (result i32)
  (if (i32.eqz (local.get $n)) (then (throw $done (i32.const 42))))
  (return_call $count (i32.sub (local.get $n) (i32.const 1))))
(func (export "countdown") (param $n i32) (result i32)
  (try_table (result i32) (catch $done 0) (call $count (local.get $n))))
