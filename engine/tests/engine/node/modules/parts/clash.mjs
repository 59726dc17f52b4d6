export const clash = 2;
export default class {}
