;; Identities remove operations whose operands are unknown.
;; ! switch algebra
;; ! Sub: 0, off 1
;; ! Xor: 0, off 1
;; ! f 3 4 = 3
(func (export "f") (param $a i32) (param $b i32) (result i32)
  (i32.sub (i32.add (local.get $a) (local.get $b)) (i32.xor (local.get $b) (i32.const 0))))
