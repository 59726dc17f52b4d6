;; The reference is known not to be null before the loop, but its type is tested only inside. The load stays below that.
;; ! switch hoist
;; ! without peel
;; ! LoadField in loops: 1
;; ! f 4 = 0
(type $box (struct (field i32)))
(global $any (mut (ref any)) (ref.i31 (i32.const 5)))
(func (export "f") (param $n i32) (result i32) (local $sum i32) (local $any anyref)
  (local.set $any (global.get $any))
  (loop $again
    (if (i32.and (local.get $n) (i32.const 1))
      (then (if (ref.test (ref $box) (local.get $any))
        (then (local.set $sum (i32.add (local.get $sum) (struct.get $box 0 (ref.cast (ref $box) (local.get $any)))))))))
    (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
  (local.get $sum))
