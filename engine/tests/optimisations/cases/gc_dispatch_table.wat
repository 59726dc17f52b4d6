;; The class of an object that is made here is a constant index into a table that nothing changes.
;; ! switch devirtualisation
;; ! CallIndirect: 0, off 1
;; ! Allocate: 0, off 1
;; ! TrapIf: 0, off 3
;; ! f 3 4 = 12
(type $object (struct (field i32) (field i32)))
(type $method (func (param (ref $object) i32) (result i32)))
(table 9 funcref)
(elem (i32.const 7) $scale)
(func $scale (type $method) (i32.mul (struct.get $object 1 (local.get 0)) (local.get 1)))
(func (export "f") (param i32 i32) (result i32) (local $o (ref $object))
  (local.set $o (struct.new $object (i32.const 2) (local.get 0)))
  (call_indirect (type $method) (local.get $o) (local.get 1) (i32.add (struct.get $object 0 (local.get $o)) (i32.const 5))))
