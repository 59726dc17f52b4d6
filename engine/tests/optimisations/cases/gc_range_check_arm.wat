;; An array that only one arm uses has its null check and its length before the loop too. The copy keeps both checks.
;; ! switch range_check_elimination
;; ! without peel
;; ! Branch[UnlikelyCheck]: 2, off 0
;; ! LoadLength in loops: 1
;; ! TrapIf in loops: 2
;; ! LoadElement in loops: 2, off 1
;; ! f 4 = 4
;; ! f 5 = 4
(type $numbers (array (mut i32)))
(global $numbers (mut (ref null $numbers)) (array.new $numbers (i32.const 2) (i32.const 4)))
(func (export "f") (param $n i32) (result i32)
  (local $i i32) (local $sum i32)
  (loop $again
    (if (i32.and (local.get $i) (i32.const 1))
      (then (local.set $sum (i32.add (local.get $sum) (array.get $numbers (global.get $numbers) (local.get $i))))))
    (br_if $again (i32.lt_s (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n))))
  (local.get $sum))
