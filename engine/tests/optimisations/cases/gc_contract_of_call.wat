;; A call through a constant is made direct, and keeps the declared type of its result: the first is never null, the second may be.
;; ! switch constant_propagation
;; ! without inline
;; ! without ir_inlining
;; ! TrapIf[NullStruct]: 1, off 2
;; ! f = 14
(type $box (struct (field i32)))
(type $sure (func (result (ref $box))))
(type $unsure (func (result (ref null $box))))
(elem declare func $sure $unsure)
(func $sure (type $sure) (struct.new $box (i32.const 7)))
(func $unsure (type $unsure) (struct.new $box (i32.const 7)))
(func (export "f") (result i32) (local $a (ref null $box))
  (local.set $a (call_ref $sure (ref.func $sure)))
  (i32.add (struct.get $box 0 (local.get $a)) (struct.get $box 0 (call_ref $unsure (ref.func $unsure)))))
