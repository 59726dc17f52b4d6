;; A forwarded value decides a branch, and the store in the arm that is left is forwarded in its turn. The CFG decides
;; branches in the same copy, and the sea goes round again.
;; ! switch repeat_load_elimination
;; ! LoadField on son: 0, off 1
;; ! LoadField on cfg: 0
;; ! f 4 = 4
(type $box (struct (field (mut i32)) (field (mut i32))))
(global $box (mut (ref null $box)) (struct.new_default $box))
(func (export "f") (param $n i32) (result i32) (local $box (ref null $box))
  (struct.set $box 0 (local.tee $box (global.get $box)) (i32.const 1))
  (if (struct.get $box 0 (local.get $box))
    (then (struct.set $box 1 (local.get $box) (local.get $n)))
    (else (struct.set $box 1 (local.get $box) (i32.const 9))))
  (struct.get $box 1 (local.get $box)))
