;; A reference is checked for null once, and not at all under a branch or a cast that shows it is not.
;; ! switch branch_elimination
;; ! without constant_propagation
;; ! TrapIf[NullStruct]: 1, off 3
;; ! f = 10
(type $pair (struct (field i32) (field i32)))
(global $a (mut (ref null $pair)) (struct.new $pair (i32.const 1) (i32.const 2)))
(global $b (mut (ref null $pair)) (struct.new $pair (i32.const 7) (i32.const 8)))
(func (export "f") (result i32)
  (if (ref.is_null (global.get $b)) (then (return (i32.const 0))))
  (i32.add (struct.get $pair 0 (global.get $b))
    (i32.add (struct.get $pair 0 (global.get $a)) (struct.get $pair 1 (global.get $a)))))
