;; Two loads go down from their guard, each into the branch that uses it.
;; ! switch sink
;; ! LoadField at entry: 0, off 2
;; ! f 1 = 3
;; ! f 0 = 4
(type $pair (struct (field (mut i32)) (field (mut i32))))
(global $pair (mut (ref null $pair)) (struct.new $pair (i32.const 3) (i32.const 4)))
(func (export "f") (param $c i32) (result i32) (local $x i32) (local $y i32)
  (local.set $x (struct.get $pair 0 (global.get $pair)))
  (local.set $y (struct.get $pair 1 (global.get $pair)))
  (if (local.get $c) (then (return (local.get $x))))
  (local.get $y))
