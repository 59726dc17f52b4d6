// Three.js builds meshes, moves them about, and casts rays at them.
import * as THREE from 'three';

const rounded = (vector) => vector.toArray().map((number) => Math.round(number * 1e3));

export function benchmark() {
  const next = numbers(3);
  const point = () => new THREE.Vector3(next(200) - 100, next(200) - 100, next(200) - 100).divideScalar(17);
  const path = new THREE.CatmullRomCurve3(Array.from({ length: 8 }, point));
  const shapes = [new THREE.TorusKnotGeometry(1, 0.3, 48, 8), new THREE.IcosahedronGeometry(1.5, 3), new THREE.TubeGeometry(path, 48, 0.3, 6)];
  shapes.forEach((shape) => shape.computeVertexNormals());
  const [scene, material] = [new THREE.Scene(), new THREE.MeshBasicMaterial()];
  const parents = [scene];
  for (let i = 0; i < 18; i++) {
    const mesh = new THREE.Mesh(shapes[i % shapes.length], material);
    mesh.position.copy(point());
    parents[next(Math.min(parents.length, 4))].add(mesh);
    parents.push(mesh);
  }
  const [caster, turn, hits] = [new THREE.Raycaster(), new THREE.Quaternion(), []];
  for (let frame = 0; frame < 8; frame++) {
    scene.traverse((object) => object.quaternion.slerp(turn.setFromAxisAngle(point().normalize(), frame), 0.25));
    scene.updateMatrixWorld();
    for (let ray = 0; ray < 8; ray++) {
      const origin = point().multiplyScalar(3);
      caster.set(origin, point().sub(origin).normalize());
      hits.push(caster.intersectObject(scene).map((hit) => [hit.faceIndex, rounded(hit.point)]));
    }
  }
  check('3a539042', hits, rounded(new THREE.Box3().setFromObject(scene).max));
}
