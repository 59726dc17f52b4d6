;; Two loads, one from the other's result, need only the cast before the loop. Peeling would not help: they are in a branch.
;; ! switch hoist
;; ! without peel
;; ! LoadField in loops: 0, off 2
;; ! f 4 = 14
(type $box (struct (field (mut i32))))
(type $holder (struct (field (ref $box))))
(global $any (mut anyref) (struct.new $holder (struct.new $box (i32.const 7))))
(func (export "f") (param $n i32) (result i32) (local $sum i32) (local $holder (ref null $holder))
  (local.set $holder (ref.cast (ref $holder) (global.get $any)))
  (loop $again
    (if (i32.and (local.get $n) (i32.const 1))
      (then (local.set $sum (i32.add (local.get $sum) (struct.get $box 0 (struct.get $holder 0 (local.get $holder)))))))
    (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
  (local.get $sum))
