;; With one class, a store to an unrelated type at the same offset makes a load unknown. One at another offset does not.
;; ! switch alias_classes
;; ! LoadField: 1, off 2
;; ! f = 3
(type $counter (struct (field (mut i32))))
(type $other (struct (field (mut i32)) (field (mut i32))))
(global $counter (ref $counter) (struct.new $counter (i32.const 1)))
(global $other (ref $other) (struct.new_default $other))
(func (export "f") (result i32)
  (struct.get $counter 0 (global.get $counter))
  (struct.set $other 1 (global.get $other) (i32.const 4))
  (i32.add (struct.get $counter 0 (global.get $counter)))
  (struct.set $other 0 (global.get $other) (i32.const 5))
  (i32.add (struct.get $counter 0 (global.get $counter))))
