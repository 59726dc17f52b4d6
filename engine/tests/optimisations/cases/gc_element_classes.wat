;; An element is forwarded past a store to an array of another type, and the array's length is loaded once.
;; ! switch load_elimination
;; ! without devirtualisation
;; ! LoadElement: 0, off 1
;; ! LoadLength: 2, off 3
;; ! f 1 = 7
(type $numbers (array (mut i32)))
(type $weights (array (mut f32)))
(global $numbers (ref $numbers) (array.new_default $numbers (i32.const 2)))
(global $weights (ref $weights) (array.new_default $weights (i32.const 2)))
(func (export "f") (param $i i32) (result i32)
  (array.set $numbers (global.get $numbers) (local.get $i) (i32.const 7))
  (array.set $weights (global.get $weights) (local.get $i) (f32.const 1))
  (array.get $numbers (global.get $numbers) (local.get $i)))
