package scaling

// FieldManager names kube-hpa's controller in an HPA's managedFields. Its user agent in the controller manager is
// stock's, and so are its conditions, so without a stored decision nothing else shows which of the two runs an HPA.
const FieldManager = "kube-hpa-controller"
