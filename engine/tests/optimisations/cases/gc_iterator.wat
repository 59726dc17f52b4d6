;; One method makes an iterator, whose own methods are then known. Both objects go, and a counted loop is left.
;; ! switch ir_inlining
;; ! Call: 0, off 1
;; ! CallIndirect: 0, off 4
;; ! Allocate: 0, off 1
;; ! StoreField: 0, off 3
;; ! f 3 6 = 12
(rec
  (type $make (func (param (ref $range)) (result (ref $iterator))))
  (type $step (func (param (ref $iterator)) (result i32)))
  (type $range (struct (field (ref $make)) (field i32) (field i32)))
  (type $steps (struct (field $has (ref $step)) (field $next (ref $step))))
  (type $iterator (struct (field (ref $steps)) (field (mut i32)) (field (ref $range)))))
(global $steps (ref $steps) (struct.new $steps (ref.func $has) (ref.func $next)))
(elem declare func $iterate)
(func $iterate (type $make) (struct.new $iterator (global.get $steps) (struct.get $range 1 (local.get 0)) (local.get 0)))
(func $has (type $step)
  (i32.lt_s (struct.get $iterator 1 (local.get 0)) (struct.get $range 2 (struct.get $iterator 2 (local.get 0)))))
(func $next (type $step)
  (struct.get $iterator 1 (local.get 0))
  (struct.set $iterator 1 (local.get 0) (i32.add (struct.get $iterator 1 (local.get 0)) (i32.const 1))))
(func (export "f") (param i32 i32) (result i32) (local $r (ref $range)) (local $i (ref $iterator)) (local $sum i32)
  (local.set $r (struct.new $range (ref.func $iterate) (local.get 0) (local.get 1)))
  (local.set $i (call_ref $make (local.get $r) (struct.get $range 0 (local.get $r))))
  (loop
    (if (call_ref $step (local.get $i) (struct.get $steps $has (struct.get $iterator 0 (local.get $i))))
      (then
        (local.set $sum (i32.add (local.get $sum)
          (call_ref $step (local.get $i) (struct.get $steps $next (struct.get $iterator 0 (local.get $i))))))
        (br 1))))
  (local.get $sum))
