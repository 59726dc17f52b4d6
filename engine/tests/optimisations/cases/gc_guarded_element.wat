;; The element whose index was compared with the length before the loop is loaded there. The other one stays.
;; ! switch hoist
;; ! without peel
;; ! without range_check_elimination
;; ! LoadElement in loops: 1, off 2
;; ! f 4 1 2 = 22
;; ! f 4 1000000000 2 = -1
(type $numbers (array (mut i32)))
(global $numbers (mut (ref null $numbers)) (array.new_fixed $numbers 3 (i32.const 4) (i32.const 5) (i32.const 6)))
(func (export "f") (param $n i32) (param $i i32) (param $j i32) (result i32) (local $sum i32) (local $a (ref null $numbers))
  (if (i32.ge_u (local.get $i) (array.len (local.tee $a (global.get $numbers)))) (then (return (i32.const -1))))
  (loop $again
    (if (i32.and (local.get $n) (i32.const 1))
      (then (local.set $sum (i32.add (local.get $sum)
        (i32.add (array.get $numbers (local.get $a) (local.get $i)) (array.get $numbers (local.get $a) (local.get $j)))))))
    (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
  (local.get $sum))
