;; The vtable of an object that is made here is a constant, and so is the method that a cast of its interface leads to.
;; ! switch devirtualisation
;; ! without ir_inlining
;; ! CallIndirect: 0, off 1
;; ! Call: 1, off 0
;; ! TrapIf: 0, off 2
;; ! f 3 4 = 7
(rec
  (type $method (func (param (ref $object) i32) (result i32)))
  (type $interface (struct (field (ref null $method))))
  (type $vtable (struct (field anyref)))
  (type $object (struct (field (ref $vtable)) (field (mut i32)))))
(global $vtable (ref $vtable) (struct.new $vtable (struct.new $interface (ref.func $add))))
(func $add (type $method) (i32.add (struct.get $object 1 (local.get 0)) (local.get 1)))
(func (export "f") (param i32 i32) (result i32) (local $o (ref $object))
  (local.set $o (struct.new $object (global.get $vtable) (local.get 0)))
  (call_ref $method (local.get $o) (local.get 1)
    (struct.get $interface 0 (ref.cast (ref $interface) (struct.get $vtable 0 (struct.get $object 0 (local.get $o)))))))
