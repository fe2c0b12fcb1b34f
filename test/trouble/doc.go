// Package trouble runs stock's controller and ours through the same generated trouble, in a closed loop,
// and fails where a user would be worse off with ours.
package trouble
