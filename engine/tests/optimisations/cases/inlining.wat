;; A small callee is inlined, and then folds with its argument.
;; ! switch inline
;; ! Call: 0, off 1
;; ! Shl: 1, off 0
;; ! f 3 0 = 24
(func $scale (param i32 i32) (result i32) (i32.mul (local.get 0) (local.get 1)))
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (call $scale (local.get $a) (i32.const 8)))
