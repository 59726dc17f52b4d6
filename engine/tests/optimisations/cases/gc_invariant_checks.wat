;; Peeling takes the cast, the null checks and the loads of an array and its length out of a loop.
;; ! switch peel
;; ! without devirtualisation
;; ! without range_check_elimination
;; ! TrapIf in loops: 1, off 3
;; ! LoadField in loops: 0, off 1
;; ! LoadLength in loops: 0, off 1
;; ! f 3 = 6
(type $numbers (array (mut i32)))
(type $list (struct (field (mut (ref null $numbers)))))
(global $list anyref (struct.new $list (array.new $numbers (i32.const 2) (i32.const 4))))
(func (export "f") (param $i i32) (result i32)
  (local $sum i32)
  (loop $again
    (array.get $numbers (struct.get $list 0 (ref.cast (ref $list) (global.get $list))) (local.get $i))
    (local.set $sum (i32.add (local.get $sum)))
    (br_if $again (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))
  (local.get $sum))
