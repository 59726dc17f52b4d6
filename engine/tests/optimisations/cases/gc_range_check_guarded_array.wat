;; The branch on the type of `$x` does not hold the load of its array, which is safe for every box. The copy keeps the check.
;; ! switch range_check_elimination
;; ! without peel
;; ! LoadElement in loops: 2, off 1
;; ! TrapIf in loops: 1
;; ! f 400 = 400
(type $ints (array (mut i32)))
(type $box (sub (struct (field (ref $ints)))))
(type $heavy (sub $box (struct (field (ref $ints)) (field i32))))
(global $box (mut (ref $box)) (struct.new $box (array.new $ints (i32.const 2) (i32.const 400))))
(func (export "f") (param $n i32) (result i32)
  (local $i i32) (local $sum i32) (local $x (ref $box))
  (local.set $x (global.get $box))
  (loop $again
    (if (i32.and (local.get $i) (i32.const 1))
      (then
        (if (ref.test (ref $heavy) (local.get $x)) (then (local.set $sum (i32.const 0))))
        (local.set $sum (i32.add (local.get $sum) (array.get $ints (struct.get $box 0 (local.get $x)) (local.get $i))))))
    (br_if $again (i32.lt_s (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n))))
  (local.get $sum))
