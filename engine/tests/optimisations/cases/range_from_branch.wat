;; A branch bounds a value, which decides a later comparison and makes a mask needless.
;; ! switch constant_propagation
;; ! Branch: 1, off 2
;; ! And: 0, off 1
;; ! f 7 1 = 7
;; ! f 50 1 = 1
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (if (i32.lt_u (local.get $a) (i32.const 10))
    (then (if (i32.lt_s (local.get $a) (i32.const 100)) (then (return (i32.and (local.get $a) (i32.const 255)))))))
  (local.get $b))
