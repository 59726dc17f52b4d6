;; One test before a nest stands for the checks of its inner loop. In the nest's copy, that loop has a test of its own.
;; ! switch range_check_elimination
;; ! without peel
;; ! LoadElement in loops: 3, off 1
;; ! Branch[UnlikelyCheck] in loops: 1, off 0
;; ! TrapIf in loops: 1
;; ! f 2 3 = 12
(type $numbers (array (mut i32)))
(global $numbers (mut (ref $numbers)) (array.new $numbers (i32.const 2) (i32.const 6)))
(func (export "f") (param $rows i32) (param $columns i32) (result i32)
  (local $i i32) (local $j i32) (local $sum i32)
  (drop (array.get $numbers (global.get $numbers) (local.get $rows)))
  (loop $row
    (local.set $j (i32.const 0))
    (loop $column
      (local.set $sum (i32.add (local.get $sum)
        (array.get $numbers (global.get $numbers) (i32.add (i32.mul (local.get $i) (local.get $columns)) (local.get $j)))))
      (br_if $column (i32.lt_s (local.tee $j (i32.add (local.get $j) (i32.const 1))) (local.get $columns))))
    (br_if $row (i32.lt_s (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $rows))))
  (local.get $sum))
