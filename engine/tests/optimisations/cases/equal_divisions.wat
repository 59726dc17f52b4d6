;; Two divisions that only ranges make equal are shared, though a store lies between them. One in an arm serves nobody.
;; ! switch value_numbering
;; ! QuotientU: 1, off 2
;; ! ModuloU: 2
;; ! f 100 2 = 67
;; ! f 100 0 = 200
(global $seen (mut i32) (i32.const 0))
(func (export "f") (param $a i32) (param $b i32) (result i32) (local $d i32)
  (local.set $a (i32.and (local.get $a) (i32.const 255)))
  (local.set $d (i32.add (i32.and (local.get $b) (i32.const 7)) (i32.const 1)))
  (i32.div_s (local.get $a) (local.get $d))
  (if (local.get $b) (then (global.set $seen (i32.rem_s (local.get $a) (local.get $d)))))
  (i32.add (i32.div_u (local.get $a) (local.get $d)))
  (i32.add (i32.rem_u (local.get $a) (local.get $d))))
