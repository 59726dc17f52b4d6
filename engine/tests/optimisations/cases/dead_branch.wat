;; A branch whose two ways give only a dead value is dead too.
;; ! switch dead_code
;; ! Branch: 0, off 1
;; ! f 3 2 = 3
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (drop (i32.clz (if (result i32) (local.get $b) (then (i32.mul (local.get $a) (local.get $b))) (else (i32.sub (local.get $a) (local.get $b))))))
  (local.get $a))
