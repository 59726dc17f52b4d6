;; The loop makes objects with the same fields, which changes no older one. Only the field that it also assigns is loaded there.
;; ! switch hoist
;; ! without peel
;; ! LoadField in loops: 1, off 3
;; ! f 4 = 27
(type $box (struct (field i32) (field (mut i32)) (field (mut i32))))
(global $old (mut (ref $box)) (struct.new $box (i32.const 7) (i32.const 4) (i32.const 0)))
(global $new (mut (ref null $box)) (ref.null none))
(func (export "f") (param $n i32) (result i32) (local $sum i32) (local $box (ref $box))
  (local.set $box (global.get $old))
  (loop $again
    (global.set $new (struct.new $box (local.get $n) (local.get $n) (local.get $n)))
    (if (i32.and (local.get $n) (i32.const 1))
      (then
        (local.set $sum (i32.add (local.get $sum) (struct.get $box 0 (local.get $box))))
        (local.set $sum (i32.add (local.get $sum) (struct.get $box 1 (local.get $box))))
        (local.set $sum (i32.add (local.get $sum) (struct.get $box 2 (local.get $box))))
        (struct.set $box 2 (local.get $box) (i32.const 5))))
    (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
  (local.get $sum))
