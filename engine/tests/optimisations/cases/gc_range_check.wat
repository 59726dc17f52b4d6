;; A signed test against the length, of a counter that is not negative, decides the range check.
;; ! switch constant_propagation
;; ! without devirtualisation
;; ! without range_check_elimination
;; ! without peel
;; ! TrapIf: 0, off 1
;; ! f = 8
(type $numbers (array (mut i32)))
(global $numbers (ref $numbers) (array.new $numbers (i32.const 2) (i32.const 4)))
(func (export "f") (result i32)
  (local $i i32) (local $sum i32)
  (block $done
    (loop $again
      (br_if $done (i32.ge_s (local.get $i) (array.len (global.get $numbers))))
      (local.set $sum (i32.add (local.get $sum) (array.get $numbers (global.get $numbers) (local.get $i))))
      (local.set $i (i32.add (local.get $i) (i32.const 1)))
      (br $again)))
  (local.get $sum))
