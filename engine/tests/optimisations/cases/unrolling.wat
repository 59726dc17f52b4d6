;; A tiny loop gets a second copy of its body, with its own exit.
;; ! switch unroll
;; ! Mul in loops: 2, off 1
;; ! f 2 3 = 256
;; ! f 2 2 = 16
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (loop $again
    (local.set $a (i32.mul (local.get $a) (local.get $a)))
    (br_if $again (local.tee $b (i32.sub (local.get $b) (i32.const 1)))))
  (local.get $a))
