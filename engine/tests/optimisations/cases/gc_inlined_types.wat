;; A callee takes any reference, or null. Once it is inlined, the declared types of its arguments decide its checks.
;; ! switch constant_propagation
;; ! TrapIf: 0, off 4
;; ! f = 14
(type $box (struct (field i32)))
(type $holder (struct (field (mut (ref $box)))))
(global $holder (mut (ref $holder)) (struct.new $holder (struct.new $box (i32.const 7))))
(global $box (mut (ref $box)) (struct.new $box (i32.const 7)))
(func $open (param anyref) (result i32) (struct.get $box 0 (ref.cast (ref null $box) (local.get 0))))
(func (export "f") (result i32)
  (i32.add (call $open (struct.get $holder 0 (global.get $holder))) (call $open (global.get $box))))
